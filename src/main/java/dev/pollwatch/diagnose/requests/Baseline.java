package dev.pollwatch.diagnose.requests;

import dev.pollwatch.diagnose.rule.RouteFacts;
import dev.pollwatch.summary.Ladder;
import dev.pollwatch.summary.Shift;
import dev.pollwatch.summary.Stretch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A route's past for one symptom, in a few periods that grow with their age. Each boundary between them is tried as an
 * onset, so a change is found whether it takes ten seconds or creeps for hours.
 */
final class Baseline {
    static final int MAX_PERIODS = 24;

    /** Only the newest so many keep their own breakdown. The oldest has that of all others. */
    private static final int DETAILED_PERIODS = 8;

    /** A rare route keeps so many requests, however old they are. */
    private static final int LEAST_KEPT = 1000;

    /** A process that starts may turn requests away for so long. */
    private static final long PRESUMED_FROM_NS = Duration.ofSeconds(40).toNanos();

    /** Oldest first, and none is empty. */
    private final List<Period> periods = new ArrayList<>();

    private @Nullable Episode episode;

    /** Whether a trouble has become its new normal, after which nothing is presumed. */
    private boolean resigned;

    @Nullable
    Reading judge(Symptom symptom, Traffic traffic, long endNs, RouteJudge.Setting setting) {
        Period window = symptom.periodOf(traffic);
        window.endNs = endNs;
        window.startNs = window.isEmpty() ? endNs : traffic.startNs;
        window.windows = window.isEmpty() ? 0 : 1;
        Episode open = episode;
        if (open != null) {
            Reading reading = open.next(setting.route(), symptom, window, traffic, setting.newNormalNs());
            if (reading != null && reading.ending() != null) {
                episode = null;
                if (reading.ending() == RouteFacts.Ending.NEW_NORMAL) {
                    periods.clear();
                    resigned = true;
                }
                learn(open.learnt(), setting);
            }
            return reading;
        } else if (window.isEmpty()) {
            return null;
        }
        learn(window, setting);
        return search(symptom, traffic, setting);
    }

    /** Where the time of the requests went while nothing was wrong. */
    Breakdown usual() {
        return Period.sum(periods).breakdown;
    }

    boolean isTroubled() {
        return episode != null;
    }

    /** The requests that are known to have ended by a time. */
    Ladder until(long timeNs) {
        Ladder sum = new Ladder();
        Stream.concat(periods.stream(), Stream.ofNullable(episode).map(Episode::requests))
                .filter(period -> period.endNs <= timeNs)
                .forEach(period -> sum.add(period.requests));
        return sum;
    }

    /** About how many have ended since a time. If none had by then, nothing shows what used to be, so all have. */
    long endedSince(long timeNs) {
        List<Period> all = Stream.concat(
                        periods.stream(), Stream.ofNullable(episode).map(Episode::requests))
                .toList();
        double ended = 0;
        for (Period period : all) {
            double share = (double) (period.endNs - timeNs) / (double) Math.max(1, period.endNs - period.startNs);
            ended += (double) period.requests.count()
                    * (all.get(0).endNs > timeNs ? 1 : Math.max(0, Math.min(1, share)));
        }
        return Math.round(ended);
    }

    private @Nullable Reading search(Symptom symptom, Traffic traffic, RouteJudge.Setting setting) {
        int count = periods.size();
        if (periods.get(count - 1).requests.highest() < symptom.lowestRung()) {
            return null;
        }
        Rise best = null;
        int onset = 0;
        boolean presumes = !resigned
                && (!setting.alone() || periods.get(count - 1).endNs - periods.get(0).startNs >= PRESUMED_FROM_NS);
        Ladder usual = new Ladder();
        periods.forEach(period -> usual.add(period.requests));
        Ladder seen = new Ladder();
        for (int first = count - 1; first >= 0; first--) {
            seen.add(periods.get(first).requests);
            usual.remove(periods.get(first).requests);
            Ladder before = first == 0 && presumes ? symptom.presumed() : usual;
            Rise rise = Rise.likeliest(symptom, before, seen, periods.subList(first, count));
            // Only a route with no past that tells is set against what is presumed.
            if (rise != null
                    && (best == null
                            || (first == 0 ? !best.holds() && rise.holds() : rise.separation() >= best.separation()))) {
                best = new Rise(
                        symptom, new Ladder().add(before), new Ladder().add(seen), rise.rung(), rise.badWindows());
                onset = first;
            }
        }
        if (best == null) {
            return null;
        }
        List<Period> after = periods.subList(onset, count);
        if (!best.holds()) {
            setting.nearMisses()
                    .accept(best.outcome(), new Stretch(after.get(0).startNs, periods.get(count - 1).endNs));
            return null;
        }
        if (onset > 0
                && symptom.margin() > 0
                && !best.against(until(after.get(0).startNs)).shift().reaches(Shift.SURE / 2)) {
            // These began about when watching did. So what came before was only the quicker part of the same requests.
            periods.subList(0, onset).clear();
            return null;
        }
        Period before = new Period();
        before.requests.add(best.usual());
        before.windows = onset;
        periods.subList(0, onset).forEach(period -> before.breakdown.add(period.breakdown));
        Episode found = Episode.of(best, before, after);
        Reading first = found.first(setting.route(), symptom, traffic);
        if (onset == 0 && setting.alone()) {
            // Only its service knows whether that is normal. So a process says it once, and leaves the rest to that.
            resigned = true;
            return first.asWarning();
        }
        after.clear();
        episode = found;
        return first;
    }

    private void learn(Period period, RouteJudge.Setting setting) {
        if (period.isEmpty()) {
            return;
        }
        periods.add(period);
        if (periods.size() > MAX_PERIODS) {
            int younger = closestNeighbours();
            periods.get(younger - 1).add(periods.remove(younger));
        }
        for (Period old : periods.subList(1, Math.max(1, periods.size() - DETAILED_PERIODS))) {
            if (old.breakdown.requests().calls() > 0) {
                periods.get(0).breakdown.add(old.breakdown);
                old.breakdown = new Breakdown();
            }
        }
        while (periods.size() > 1
                && periods.get(1).startNs < period.endNs - setting.newNormalNs()
                && periods.stream()
                                .skip(1)
                                .mapToLong(one -> one.requests.count())
                                .sum()
                        >= LEAST_KEPT) {
            Breakdown oldest = periods.remove(0).breakdown;
            oldest.fade();
            periods.get(0).breakdown.add(oldest);
        }
    }

    /** The younger of the two that are shortest for their age. */
    private int closestNeighbours() {
        int closest = 1;
        double least = Double.MAX_VALUE;
        long age = 0;
        for (int i = periods.size() - 1; i > 0; i--) {
            long windows = periods.get(i).windows + periods.get(i - 1).windows;
            double relative = (double) windows / (double) (age + windows);
            if (relative <= least) {
                least = relative;
                closest = i;
            }
            age += periods.get(i).windows;
        }
        return closest;
    }
}
