package dev.pollwatch.query.page;

import dev.pollwatch.base.text.Human;
import dev.pollwatch.diagnose.rule.Severity;
import dev.pollwatch.diagnose.verdict.Assessment;
import dev.pollwatch.diagnose.verdict.Incident;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How things stand where the data ends, which the verdict on all of a scope's time does not say. */
public record Standing(Level level, String headline) {
    /** From worst to best. */
    public enum Level {
        /** No host uploads any more. */
        DARK,
        CRITICAL,
        WARNING,
        UNKNOWN,
        /** Every incident has ended. */
        RECOVERED,
        HEALTHY
    }

    /**
     * @param darkSinceNs null unless no host uploads any more
     * @param isPast whether the scope was cut off before the newest data. It then stands for all that happened in it
     */
    static Standing of(
            Assessment assessment,
            List<HostStatus> attention,
            @Nullable Long darkSinceNs,
            boolean isPast,
            boolean hasGaps) {
        List<Incident> problems =
                assessment.incidents().stream().filter(Incident::isProblem).toList();
        List<Incident> open = problems.stream()
                .filter(one -> isPast || one.state() != Incident.State.ENDED)
                .toList();
        List<HostStatus> silent = attention.stream().filter(HostStatus::silent).toList();
        if (darkSinceNs != null && (open.isEmpty() || !isPast)) {
            return new Standing(
                    Level.DARK,
                    "gone dark: nothing has been uploaded since " + Human.time(darkSinceNs)
                            + (open.isEmpty()
                                    ? ""
                                    : ". Last seen: " + open.get(0).headline()));
        } else if (!open.isEmpty()) {
            return new Standing(
                    open.stream().anyMatch(one -> one.severity() == Severity.CRITICAL) ? Level.CRITICAL : Level.WARNING,
                    open.get(0).headline());
        } else if (!silent.isEmpty()) {
            return new Standing(
                    Level.WARNING, Human.andMore(silent.get(0).host(), silent.size(), "host") + " stopped uploading");
        } else if (problems.isEmpty()) {
            return new Standing(
                    Level.valueOf(assessment.verdict().level().name()),
                    assessment.verdict().headline());
        }
        return new Standing(
                hasGaps ? Level.UNKNOWN : Level.RECOVERED,
                "nothing is open%s; %s ended, the last at %s"
                        .formatted(
                                hasGaps ? ", but the data has gaps" : "",
                                Human.count(problems.size(), "incident"),
                                Human.time(problems.stream()
                                        .mapToLong(Incident::untilNs)
                                        .max()
                                        .orElseThrow())));
    }
}
