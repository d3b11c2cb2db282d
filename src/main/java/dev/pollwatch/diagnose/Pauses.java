package dev.pollwatch.diagnose;

import dev.pollwatch.base.config.Threshold;
import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.base.text.Human;
import dev.pollwatch.diagnose.Finding.Severity;
import dev.pollwatch.summary.Example;
import dev.pollwatch.summary.Measure;
import dev.pollwatch.summary.Occurrences;
import dev.pollwatch.summary.RecentSums;
import dev.pollwatch.summary.Stretch;
import dev.pollwatch.summary.Subject;
import dev.pollwatch.summary.Window;
import dev.pollwatch.summary.Windows;
import java.util.Map;

/** Raises {@code process_paused}, for one long pause or for many short ones. */
final class Pauses {
    private static final int LEAST_REPEATS = 3;

    private Pauses() {}

    static void judge(Episodes episodes, Windows windows, DetectorContext context) {
        Thresholds thresholds = context.thresholds();
        long offsetNs = context.round().offsetNs();
        for (Stretch pause : context.machine().newPauses()) {
            windows.split(
                    pause.fromNs() + offsetNs,
                    pause.toNs() + offsetNs,
                    context.settings(),
                    Subject.PROCESS,
                    Measure.PAUSED_NS);
            boolean isLong = pause.lengthNs() >= thresholds.whole(Threshold.PAUSE);
            String subject = (isLong ? Cause.LONG_PAUSE : Cause.REPEATED_PAUSES).toString();
            Example example =
                    Example.of(
                            pause.lengthNs(),
                            pause.fromNs(),
                            pause.toNs(),
                            Example.NO_WORKER,
                            offsetNs);
            Episodes.Tally tally =
                    episodes.add(subject, pause.toNs(), Occurrences.of(example), context);
            RecentSums.Sum recent = episodes.recent(subject, pause.toNs());
            if (isLong
                    || (recent.count() >= LEAST_REPEATS
                            && recent.total()
                                    >= thresholds.get(Threshold.PAUSE_SHARE) * Episodes.SPAN_NS)) {
                episodes.confirm(tally);
            }
        }
        if (context.machine().heartbeat().isSteady()) {
            windows.all().forEach(Pauses::markAsMeasured);
        }
        episodes.takeDue(context).forEach(tally -> raise(tally, context));
    }

    /** Without gauges a window's paused time is unknown, and not zero. */
    private static void markAsMeasured(Window window) {
        boolean hasGauges =
                window.subjects().values().stream()
                        .anyMatch(
                                stats ->
                                        stats.get(Measure.GLOBAL_QUEUE_READINGS)
                                                        + stats.get(Measure.PAUSED_NS)
                                                > 0);
        if (hasGauges) {
            window.stats(Subject.PROCESS).add(Measure.GAUGE_READINGS, 1);
        }
    }

    private static void raise(Episodes.Tally tally, DetectorContext context) {
        Cause cause = Cause.of(tally.subject).orElseThrow();
        Occurrences pauses = tally.cases;
        String longest = Human.duration(pauses.worst().value());
        String when =
                pauses.count() == 1
                        ? "for " + longest
                        : Human.count(pauses.count(), "time")
                                + ", for up to "
                                + longest
                                + " and "
                                + Human.duration(pauses.sum())
                                + " in all";
        context.finding(Kind.PROCESS_PAUSED, Severity.WARNING, pauses)
                .window(tally.windowStartNs)
                .subject(cause)
                .cause(cause)
                .raise(Map.of("when", when, "advice", Advice.onPauses(cause)));
    }
}
