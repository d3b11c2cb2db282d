package dev.pollwatch.pipeline;

import dev.pollwatch.config.Detail;
import dev.pollwatch.config.Rules;
import dev.pollwatch.findings.Diagnoser;
import dev.pollwatch.segment.Ending;
import dev.pollwatch.span.SpanRows;
import dev.pollwatch.stats.Progress;
import dev.pollwatch.timeline.RowBuilder;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;

/** Keyed by process: sums a batch's rows into windows, writes them, and runs the detectors. */
final class FindingsStage implements Stage<Batch> {
    private static final int VERSION = 1;

    private final Detail detail;
    private final Diagnoser diagnoser;
    private boolean finished;

    FindingsStage(Rules rules) {
        this.detail = rules.detail();
        this.diagnoser = new Diagnoser(rules);
    }

    @Override
    public void accept(Batch batch, StageOutput out) {
        RowBuilder rows = batch.rows();
        batch.reducer().add(rows.polls(), rows.samples(), batch.routes());
        diagnoser.follow(batch.events(), rows, batch.routes());
        out.completed(batch);
        if (detail == Detail.ALL) {
            out.polls(rows.polls());
            out.samples(rows.samples());
        }
        if (!batch.spans().isEmpty()) {
            out.spans(new SpanRows(batch.events().view().process(), batch.spans()));
        }
        Progress progress = batch.progress();
        if (progress != null) {
            batch.reducer().addRoutesOfOpenPolls(batch.routes(), batch.round().untilNs());
            diagnoser.accept(progress, batch.stats(), out);
        }
        finished = batch.round().ending() == Ending.END;
    }

    @Override
    public boolean isFinished() {
        return finished;
    }

    @Override
    public void write(WireWriter out) {
        out.part(VERSION, fields -> diagnoser.write(fields));
    }

    @Override
    public void restore(WireReader in) {
        in.restorePart(FindingsStage.class, VERSION, version -> diagnoser.restore(in));
    }
}
