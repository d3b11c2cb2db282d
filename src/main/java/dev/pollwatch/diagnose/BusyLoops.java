package dev.pollwatch.diagnose;

import dev.pollwatch.base.config.Threshold;
import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.base.text.Human;
import dev.pollwatch.diagnose.Finding.Harm;
import dev.pollwatch.diagnose.Finding.Severity;
import dev.pollwatch.diagnose.evidence.Spin;
import dev.pollwatch.summary.Example;
import dev.pollwatch.summary.Occurrences;
import dev.pollwatch.summary.RecentSums;
import java.util.List;
import java.util.Map;

/**
 * Raises {@code busy_loop}. A task that yields its way through a bounded job spins too, so a loop
 * must go on for long, or come back again and again and take much of a worker.
 */
final class BusyLoops {
    private static final int LEAST_LOOPS = 3;
    private static final String POLLS = "polls";

    private BusyLoops() {}

    static void judge(Episodes episodes, List<Spin> spins, DetectorContext context) {
        Thresholds thresholds = context.thresholds();
        for (Spin spin : spins) {
            Example loop = spin.loop();
            String subject =
                    FindingBuilder.subjectOf(context.view().location(loop.origin()), spin.route());
            Occurrences part =
                    new Occurrences(
                            spin.first() ? 1 : 0,
                            spin.heldNs(),
                            loop.startNs(),
                            loop.endNs(),
                            loop);
            Episodes.Tally tally = episodes.add(subject, spin.time().toNs(), part, context);
            tally.stacks.addAll(spin.stacks());
            tally.addRoute(spin.route());
            tally.count(POLLS, spin.polls());
            RecentSums.Sum recent = episodes.recent(subject, spin.time().toNs());
            if (loop.value() >= thresholds.whole(Threshold.BUSY_LOOP)
                    || (recent.count() >= LEAST_LOOPS
                            && recent.total()
                                    >= thresholds.get(Threshold.BUSY_LOOP_SHARE)
                                            * Episodes.SPAN_NS)) {
                episodes.confirm(tally);
            }
        }
        for (Episodes.Tally tally : episodes.takeDue(context)) {
            context.finding(Kind.BUSY_LOOP, Severity.WARNING, tally.cases)
                    .window(tally.windowStartNs)
                    .subject(tally.subject)
                    .suspect(Suspect.of(tally.stacks.running(), tally.route(), context.ownCode()))
                    .harm(new Harm(tally.cases.sum(), null, 0, 0))
                    .raise(
                            Map.of(
                                    "tasks",
                                    tally.cases.count() > 1 ? "Tasks" : "A task",
                                    "polls",
                                    Human.count(tally.counts.getOrDefault(POLLS, 0L), "poll")));
        }
    }
}
