package dev.pollwatch.diagnose.polls;

import static dev.pollwatch.diagnose.rule.Condition.atLeast;
import static dev.pollwatch.diagnose.rule.Condition.is;

import dev.pollwatch.diagnose.evidence.Context;
import dev.pollwatch.diagnose.evidence.Detector;
import dev.pollwatch.diagnose.evidence.FindingBuilder;
import dev.pollwatch.diagnose.evidence.HeldPoll;
import dev.pollwatch.diagnose.evidence.HeldPolls;
import dev.pollwatch.diagnose.evidence.Phrases;
import dev.pollwatch.diagnose.evidence.PollGroup;
import dev.pollwatch.diagnose.evidence.PollJudge;
import dev.pollwatch.diagnose.rule.Blame;
import dev.pollwatch.diagnose.rule.IncidentFacts;
import dev.pollwatch.diagnose.rule.Kind;
import dev.pollwatch.diagnose.rule.Outcome;
import dev.pollwatch.diagnose.rule.Rule;
import dev.pollwatch.rebuild.pass.PollEvidence;
import java.util.stream.Stream;

/** Code held a worker outside any poll. Each stretch is reported once: as stuck, or when it is due. */
public final class UnpolledWork implements Detector {
    private static final Rule<PollGroup> HELD = Rule.of(
            "unpolled",
            "Code held a worker between an unpark and a park, outside any poll. Tokio reports no polls for a `LocalSet` or `block_on`. Without `tokio_unstable` most polls go unrecorded, so there only a sampled wait counts.",
            is("by_code", group -> group.worst().cause().blame == Blame.CODE),
            atLeast("longest_ns", group -> group.worst().poll.durationNs(), HeldPolls.UNPOLLED));

    private static final String OUTSIDE = " outside any poll, as under a LocalSet or block_on";

    public static final Kind KIND = new Kind(
                    "unpolled_work",
                    "Work outside any poll",
                    "ns",
                    "period",
                    Blame.CODE,
                    UnpolledWork::headline,
                    HELD,
                    PollFindings.STUCK)
            .causedBy(PollJudge.RULES);

    @Override
    public Kind kind() {
        return KIND;
    }

    @Override
    public void pass(Context context) {
        for (HeldPolls.Stuck stuck : context.polls().stuck()) {
            PollEvidence stretch = stuck.one().poll;
            if (!stretch.isPoll()) {
                String subject = FindingBuilder.subjectOf(
                        stuck.ruling().cause(), stuck.ruling().entry());
                String what = "Worker %s %s %s"
                        .formatted(
                                stretch.worker(),
                                stretch.open() ? "has been held for at least" : "was held for",
                                Phrases.worst(stuck.cases()));
                PollFindings.raise(KIND, stuck, subject, what + OUTSIDE, context);
            }
        }
        Stream<HeldPoll> due = context.polls().due().stream().filter(one -> !one.poll.isPoll() && !one.wasStuck());
        for (PollGroup group : PollGroup.of(due, context)) {
            Outcome outcome = HELD.weigh(group, context.thresholds());
            if (outcome.holds()) {
                int times = group.polls().size();
                String what = "Worker %s was held %sfor %s"
                        .formatted(
                                group.worst().poll.worker(),
                                times == 1 ? "" : times + " times ",
                                PollFindings.longest(group));
                PollFindings.raise(KIND, outcome, group, what + OUTSIDE);
            }
        }
    }

    private static String headline(IncidentFacts facts) {
        String usual = "a worker was held outside any poll for up to " + facts.worst() + facts.inFunction(",");
        return PollFindings.orFrozen(facts, "work outside any poll", usual);
    }
}
