package dev.pollwatch.model;

import dev.pollwatch.base.config.HoldLimits;
import dev.pollwatch.base.config.Settings;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.ingest.segment.ChainRecord;
import dev.pollwatch.ingest.segment.SplitPart;
import dev.pollwatch.support.LocalRun;

/** A run in which nothing lasts from one split to the next but what was written to bytes. */
public class RestoringRun extends LocalRun {
    public RestoringRun(Settings settings, HoldLimits limits) {
        super(settings, limits);
    }

    @Override
    public void accept(SplitPart part) {
        super.accept(part);
        if (part.body() instanceof SplitPart.Closing) {
            links().forEach(RestoringRun::restore);
        }
    }

    private static <R extends ChainRecord> void restore(Link<R> link) {
        link.stages().replaceAll((key, stage) -> link.type().restore(key, WireWriter.bytesOf(stage)));
    }
}
