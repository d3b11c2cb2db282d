package dev.pollwatch.segment;

import dev.pollwatch.trace.EventBlock;
import dev.pollwatch.trace.Samples;
import dev.pollwatch.trace.ScannedTrace;
import dev.pollwatch.trace.TraceFacts;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A step whose segment is in memory and scanned, so that nothing can fail any more.
 *
 * @param report null for a marker
 * @param trace null if nothing was read
 */
public record LoadedStep(
        Step step, @Nullable SegmentReport report, @Nullable ScannedTrace trace, Runnable release) {
    private static final int SAMPLES_PER_PART = 16_384;

    /** Decodes and hands over the parts, and gives the segment's buffer back. Works once. */
    public void emit(Consumer<StepPart> parts) {
        Consumer<StepPart.Body> out =
                body -> parts.accept(new StepPart(step.timeline(), step.number(), body));
        Ending ending =
                lostItsEnd() && !step.ending().atLeast(Ending.BREAK) ? Ending.BREAK : step.ending();
        if (report != null && trace == null) {
            out.accept(
                    new StepPart.Opening(
                            report,
                            List.of(""),
                            TraceFacts.NO_TIME,
                            TraceFacts.NO_TIME,
                            null,
                            false,
                            false,
                            true));
        } else if (report != null && trace != null) {
            TraceFacts facts = trace.facts();
            // A lone file has no index to tell, but its label shows that threads may be stranded.
            boolean midBoot =
                    step.midBoot()
                            || (report.segment().index() == SegmentKey.NONE
                                    && Boolean.FALSE.equals(facts.complete()));
            out.accept(
                    new StepPart.Opening(
                            report,
                            trace.names(),
                            facts.syncNs(),
                            facts.sealNs(),
                            Drain.of(facts),
                            facts.parksNameThreads(),
                            midBoot,
                            ending.atLeast(Ending.BREAK)));
            Samples samples = trace.samples();
            for (int from = 0; from < samples.size(); from += SAMPLES_PER_PART) {
                out.accept(
                        new StepPart.SomeSamples(
                                samples.copyRange(
                                        from, Math.min(samples.size(), from + SAMPLES_PER_PART))));
            }
            for (EventBlock events; (events = trace.events().next()) != null; ) {
                out.accept(new StepPart.SomeEvents(events));
            }
        }
        out.accept(new StepPart.Closing(ending));
        release.run();
    }

    /** Damage after the seal record costs only symbols. */
    private boolean lostItsEnd() {
        return report != null
                && (trace == null
                        || (report.status().isDamage()
                                && trace.facts().sealNs() == TraceFacts.NO_TIME));
    }
}
