package dev.pollwatch.diagnose.machine;

import static dev.pollwatch.diagnose.rule.Condition.atLeast;

import dev.pollwatch.base.config.Threshold;
import dev.pollwatch.base.text.Human;
import dev.pollwatch.base.wire.Stored;
import dev.pollwatch.diagnose.evidence.Context;
import dev.pollwatch.diagnose.evidence.Detector;
import dev.pollwatch.diagnose.evidence.Episodes;
import dev.pollwatch.diagnose.evidence.HeldPoll;
import dev.pollwatch.diagnose.evidence.Phrases;
import dev.pollwatch.diagnose.evidence.StackVote;
import dev.pollwatch.diagnose.rule.Blame;
import dev.pollwatch.diagnose.rule.Kind;
import dev.pollwatch.diagnose.rule.Rule;
import dev.pollwatch.summary.Example;
import dev.pollwatch.summary.Occurrences;
import dev.pollwatch.summary.Seconds;
import dev.pollwatch.summary.StackCounts;
import dev.pollwatch.summary.Stretch;
import dev.pollwatch.trace.StackTag;
import dev.pollwatch.trace.stack.Wait;
import java.util.Map;

/** The whole process stood still, once for long or often. */
@Stored
public final class ProcessPaused implements Detector {
    private static final Threshold LENGTH =
            Threshold.millis("process-paused", 500, "A single pause this long is a `process_paused`.");
    private static final Threshold SHARE =
            Threshold.ratio("process-paused-share", 0.05, "The least share of 10 s that shorter pauses must take.");

    private static final Rule<Stretch> LONG = Rule.of(
                    "long_pause",
                    "The recorder's thread reads its gauges every 10 ms, so a pause is a hole of 25 ms or more in them in which no other thread gave a sign of life. That thread also writes to disk, so a worker's call on a file meanwhile stays a suspect.",
                    atLeast("pause_ns", Stretch::lengthNs, LENGTH))
            .causing("long_pause", Blame.MACHINE);
    private static final Rule<Seconds.Sum> OFTEN = Rule.<Seconds.Sum>of(
                    "repeated_pauses",
                    "Shorter pauses keep coming within 10 s, as under a CPU quota.",
                    atLeast("time_share", pauses -> (double) pauses.total() / Episodes.SPAN_NS, SHARE),
                    atLeast("pauses", Seconds.Sum::count, 3))
            .causing("repeated_pauses", Blame.MACHINE);

    public static final Kind KIND = new Kind(
            "process_paused",
            "Paused process",
            "ns",
            "pause",
            Blame.MACHINE,
            facts -> "the whole process stood still for up to %s (%s)%s"
                    .formatted(facts.worst(), facts.count(), facts.inFunction(", or waited for its disk")),
            LONG,
            OFTEN);

    private final Episodes episodes = new Episodes();

    @Override
    public Kind kind() {
        return KIND;
    }

    @Override
    public void pass(Context context) {
        for (Stretch pause : context.machine().newPauses()) {
            boolean isLong = LONG.weigh(pause, context.thresholds()).holds();
            String subject = (isLong ? LONG : OFTEN).id();
            Example example = Example.of(
                    pause.lengthNs(),
                    pause.fromNs(),
                    pause.toNs(),
                    Example.NO_WORKER,
                    context.round().offsetNs());
            Episodes.Tally tally = episodes.add(subject, pause.toNs(), Occurrences.of(example), context);
            addFileCalls(pause, tally.stacks, context);
            episodes.weigh(LONG, pause, tally, context);
            if (!isLong) {
                episodes.weigh(OFTEN, episodes.recent(subject, pause.toNs()), tally, context);
            }
        }
        episodes.takeDue(context).forEach(tally -> raise(tally, context));
    }

    private static void addFileCalls(Stretch pause, StackCounts calls, Context context) {
        for (HeldPoll one : context.polls().all()) {
            if (2 * one.poll.overlapNs(pause.fromNs(), pause.toNs()) > pause.lengthNs()) {
                one.poll.stacks().switchedNs().entrySet().stream()
                        .filter(call ->
                                call.getKey().calls().waitsFor() == Wait.FILE && 2 * call.getValue() > pause.lengthNs())
                        .forEach(call -> calls.add(call.getKey(), false, pause.lengthNs()));
            }
        }
    }

    private static void raise(Episodes.Tally tally, Context context) {
        Occurrences pauses = tally.cases;
        Map<StackTag, Long> calls = tally.stacks.switchedNs();
        StackVote vote = StackVote.NONE;
        String advice = tally.subject.equals(LONG.id())
                ? "No code of the service is to blame: look for a stop signal, a debugger, a frozen container, a VM migration or swapping."
                : "That is how a CPU quota or a crowded host looks, and no code of the service is to blame. "
                        + Phrases.CHECK_HOST;
        if (2 * calls.values().stream().mapToLong(Long::longValue).sum() > pauses.sum()) {
            vote = StackVote.of(calls, context.ownCode());
            advice =
                    "A worker sat in a call on a file meanwhile%s, and the recorder writes to disk too, so that is how a stalled disk looks. Check the disk's latency before you look for a stop signal."
                            .formatted(vote.inFunction());
        }
        String when = pauses.count() == 1
                ? "for " + Phrases.worst(pauses)
                : "%s, for up to %s and %s in all"
                        .formatted(
                                Human.count(pauses.count(), "time"),
                                Phrases.worst(pauses),
                                Human.duration(pauses.sum()));
        // A tally from release 0.2 has no rule to give the cause.
        tally.finding(KIND, context)
                .cause(tally.subject, null)
                .suspect(vote.suspect(null))
                .raise(
                        "The whole process stood still %s: no thread logged anything, not even the recorder's. %s",
                        when, advice);
    }
}
