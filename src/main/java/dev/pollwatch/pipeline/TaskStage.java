package dev.pollwatch.pipeline;

import dev.pollwatch.config.Detail;
import dev.pollwatch.config.Rules;
import dev.pollwatch.segment.Ending;
import dev.pollwatch.stats.ShardReducer;
import dev.pollwatch.timeline.PollMarks;
import dev.pollwatch.timeline.Round;
import dev.pollwatch.timeline.RowBuilder;
import dev.pollwatch.timeline.ShardInput;
import dev.pollwatch.timeline.ShardWork;
import dev.pollwatch.timeline.TaskShard;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.List;

/** Keyed by timeline and task shard: holds each task's readiness, and makes the rows. */
public final class TaskStage implements Stage<ShardInput> {
    private final RoundGate<ShardInput> gate =
            new RoundGate<>(
                    ShardInput::roundNumber,
                    input ->
                            input instanceof ShardWork work
                                    ? work.workers()
                                    : RoundGate.NOT_THE_LEAD);
    private final TaskShard shard = new TaskShard();
    private final ShardReducer reducer;
    private final Detail detail;
    private boolean finished;

    public TaskStage(Rules rules) {
        this.reducer = new ShardReducer(rules);
        this.detail = rules.detail();
    }

    @Override
    public void accept(ShardInput input, StageOutput out) {
        gate.add(input);
        for (List<ShardInput> round; (round = gate.poll()) != null; ) {
            replay(
                    (ShardWork) round.get(0),
                    round.stream().skip(1).map(PollMarks.class::cast).toList(),
                    out);
            round.forEach(ShardInput::recycle);
        }
    }

    private void replay(ShardWork work, List<PollMarks> marks, StageOutput out) {
        Round round = work.round();
        ShardReducer.RoundReducer reduce = reducer.round(shard.see(work));
        emit(shard.replay(work, marks, reduce, reducer.anomalies()), reduce, out);
        if (round.reports()) {
            reducer.addOpenPolls(shard.openPolls());
            if (round.ending().atLeast(Ending.BREAK)) {
                emit(shard.breakOff(reducer.anomalies()), reduce, out);
            }
            out.toDiagnoser(reducer.report(round));
        }
        finished = round.ending() == Ending.END;
    }

    private void emit(RowBuilder rows, ShardReducer.RoundReducer reduce, StageOutput out) {
        reduce.add(rows.polls(), rows.samples());
        if (detail == Detail.ALL) {
            out.polls(rows.polls());
            out.samples(rows.samples());
        }
        rows.polls().recycle();
    }

    @Override
    public boolean isFinished() {
        return finished;
    }

    @Override
    public void write(WireWriter out) {
        shard.write(out);
        reducer.write(out);
        out.list(gate.waiting(), ShardInput::write);
    }

    @Override
    public void restore(WireReader in) {
        shard.restore(in);
        reducer.restore(in);
        in.each(() -> gate.add(ShardInput.read(in)));
    }
}
