package dev.pollwatch.pipeline;

import dev.pollwatch.diagnose.Diagnoser;
import dev.pollwatch.diagnose.Digest;
import dev.pollwatch.diagnose.Progress;
import dev.pollwatch.diagnose.Rules;
import dev.pollwatch.segment.Ending;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.List;
import java.util.Objects;

/** Keyed by timeline: gathers each report's digests for the process's {@link Diagnoser}. */
public final class DiagnoseStage implements Stage<Digest> {
    private final RoundGate<Digest> gate =
            new RoundGate<>(
                    Digest::roundNumber,
                    digest ->
                            digest.progress() == null
                                    ? RoundGate.NOT_THE_LEAD
                                    : digest.progress().otherDigests());
    private final Diagnoser diagnoser;
    private boolean finished;

    public DiagnoseStage(Rules rules) {
        this.diagnoser = new Diagnoser(rules);
    }

    @Override
    public void accept(Digest digest, Outbox out) {
        gate.add(digest);
        for (List<Digest> report; (report = gate.poll()) != null; ) {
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
        out.list(gate.waiting(), Digest::write);
    }

    @Override
    public void restore(WireReader in) {
        diagnoser.restore(in);
        in.each(() -> gate.add(Digest.read(in)));
    }
}
