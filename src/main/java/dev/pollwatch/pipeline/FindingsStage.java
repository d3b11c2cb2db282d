package dev.pollwatch.pipeline;

import dev.pollwatch.config.Rules;
import dev.pollwatch.findings.Diagnoser;
import dev.pollwatch.segment.Ending;
import dev.pollwatch.stats.PartialStats;
import dev.pollwatch.stats.Progress;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.List;
import java.util.Objects;

/** Keyed by timeline: gathers each report's partials for the process's {@link Diagnoser}. */
public final class FindingsStage implements Stage<PartialStats> {
    private final RoundGate<PartialStats> gate =
            new RoundGate<>(
                    PartialStats::roundNumber,
                    partial ->
                            partial.progress() == null
                                    ? RoundGate.NOT_THE_LEAD
                                    : partial.progress().otherDigests());
    private final Diagnoser diagnoser;
    private boolean finished;

    public FindingsStage(Rules rules) {
        this.diagnoser = new Diagnoser(rules);
    }

    @Override
    public void accept(PartialStats partial, StageOutput out) {
        gate.add(partial);
        for (List<PartialStats> report; (report = gate.poll()) != null; ) {
            Progress progress = Objects.requireNonNull(report.get(0).progress());
            diagnoser.accept(progress, report, out);
            finished = progress.round().ending() == Ending.END;
        }
    }

    @Override
    public boolean isFinished() {
        return finished;
    }

    @Override
    public void write(WireWriter out) {
        diagnoser.write(out);
        out.list(gate.waiting(), PartialStats::write);
    }

    @Override
    public void restore(WireReader in) {
        diagnoser.restore(in);
        in.each(() -> gate.add(PartialStats.read(in)));
    }
}
