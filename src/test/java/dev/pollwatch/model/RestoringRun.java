package dev.pollwatch.model;

import dev.pollwatch.config.HoldLimits;
import dev.pollwatch.config.Rules;
import dev.pollwatch.segment.ChainRecord;
import dev.pollwatch.segment.SplitPart;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.wire.WireWriter;

/** A run in which nothing lasts from one split to the next but what was written to bytes. */
public class RestoringRun extends LocalRun {
    public RestoringRun(Rules rules, HoldLimits limits) {
        super(rules, limits);
    }

    @Override
    public void accept(SplitPart part) {
        super.accept(part);
        if (part.body() instanceof SplitPart.Closing) {
            links().forEach(RestoringRun::restore);
        }
    }

    private static <R extends ChainRecord> void restore(Link<R> link) {
        link.stages()
                .replaceAll(
                        (key, stage) -> link.type().restore(key, WireWriter.encode(stage::write)));
    }
}
