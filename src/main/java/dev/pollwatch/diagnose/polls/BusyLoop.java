package dev.pollwatch.diagnose.polls;

import static dev.pollwatch.diagnose.rule.Condition.atLeast;

import dev.pollwatch.base.config.Threshold;
import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.base.text.Human;
import dev.pollwatch.base.wire.Stored;
import dev.pollwatch.diagnose.evidence.Context;
import dev.pollwatch.diagnose.evidence.Detector;
import dev.pollwatch.diagnose.evidence.Episodes;
import dev.pollwatch.diagnose.evidence.FindingBuilder;
import dev.pollwatch.diagnose.evidence.Phrases;
import dev.pollwatch.diagnose.evidence.StackVote;
import dev.pollwatch.diagnose.rule.Blame;
import dev.pollwatch.diagnose.rule.Finding.Harm;
import dev.pollwatch.diagnose.rule.Kind;
import dev.pollwatch.diagnose.rule.Rule;
import dev.pollwatch.diagnose.rule.Suspect;
import dev.pollwatch.rebuild.pass.Routes;
import dev.pollwatch.rebuild.polls.RoundEvents;
import dev.pollwatch.rebuild.polls.RowBuilder;
import dev.pollwatch.summary.Example;
import dev.pollwatch.summary.Occurrences;
import dev.pollwatch.summary.Seconds;

/** A task is polled again and again with no real wait in between. */
@Stored
public final class BusyLoop implements Detector {
    private static final Threshold LENGTH =
            Threshold.millis("busy-loop", 5000, "A task that spins for this long at a stretch is a `busy_loop`.");
    private static final Threshold SHARE = Threshold.ratio(
            "busy-loop-share",
            0.2,
            "The least share of one worker's time, over 10 s, that shorter loops in one place must take.");

    private static final Rule<Spin> LONG = Rule.of(
            "long_spin",
            "A task spins: it takes a quarter of a worker in polls of at most 1 ms, and is ready again at once. A bounded job that yields as often looks the same, so it must go on for long.",
            atLeast("loop_ns", spin -> spin.loop().value(), LENGTH));
    private static final Rule<Seconds.Sum> OFTEN = Rule.of(
            "repeated_spins",
            "Shorter loops from one location and route keep coming back within 10 s.",
            atLeast("worker_share", loops -> (double) loops.total() / Episodes.SPAN_NS, SHARE),
            atLeast("loops", Seconds.Sum::count, 3));

    public static final Kind KIND = new Kind(
            "busy_loop",
            "Busy loop",
            "ns",
            "loop",
            Blame.CODE,
            facts -> "a task%s spun without waiting for up to %s%s"
                    .formatted(facts.where(), facts.worst(), facts.inFunction(",")),
            LONG,
            OFTEN);

    private static final String POLLS = "polls";

    private final SpinTracker spins = new SpinTracker();
    private final Episodes episodes = new Episodes();

    @Override
    public Kind kind() {
        return KIND;
    }

    @Override
    public void follow(RoundEvents events, RowBuilder rows, Routes routes, Thresholds thresholds) {
        spins.follow(events.events(), rows.polls(), rows.samples(), routes);
    }

    @Override
    public void pass(Context context) {
        for (Spin spin : spins.take(context.round())) {
            Example loop = spin.loop();
            String subject = FindingBuilder.subjectOf(context.view().location(loop.origin()), spin.route());
            Occurrences part = new Occurrences(spin.first() ? 1 : 0, spin.heldNs(), loop.startNs(), loop.endNs(), loop);
            Episodes.Tally tally = episodes.add(subject, spin.time().toNs(), part, context);
            tally.stacks.addAll(spin.stacks());
            Episodes.count(tally.routes, spin.route(), 1, context);
            Episodes.count(tally.counts, POLLS, spin.polls(), context);
            episodes.weigh(LONG, spin, tally, context);
            episodes.weigh(OFTEN, episodes.recent(subject, spin.time().toNs()), tally, context);
        }
        episodes.takeDue(context).forEach(tally -> raise(tally, context));
    }

    private static void raise(Episodes.Tally tally, Context context) {
        Suspect suspect =
                StackVote.of(tally.stacks.running(), context.ownCode()).suspect(tally.route());
        tally.finding(KIND, context)
                .suspect(suspect)
                .harm(new Harm(tally.cases.sum(), null, 0, 0L))
                .raise(
                        "%s from %s%s ran %s with no real wait between them, which took %s of a worker%s. Await what it is waiting for, such as a Notify, a channel or a timer, in place of yield_now or a self-wake.",
                        tally.cases.count() > 1 ? "Tasks" : "A task",
                        Phrases.location(
                                context.view().location(tally.cases.worst().origin())),
                        Suspect.inRoute(suspect.route()),
                        Human.count(tally.counts.getOrDefault(POLLS, 0L), "poll"),
                        Human.duration(tally.cases.sum()),
                        suspect.inFunction());
    }
}
