package dev.pollwatch.diagnose.verdict;

import static dev.pollwatch.diagnose.rule.Condition.atLeast;

import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.diagnose.rule.Condition;
import dev.pollwatch.diagnose.rule.NearMiss;
import dev.pollwatch.diagnose.rule.Outcome;
import dev.pollwatch.diagnose.rule.Rule;
import dev.pollwatch.summary.Stretch;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Finds the stretch of time in which a route was slowest, and judges it against the time before.
 *
 * <p>Each period of a few requests gives one value, the logarithm of its mean. The stretch is the one that best splits
 * the values in two. It is a change if the medians differ by a ratio that matters, and Student's t says that this is
 * far beyond the noise between periods. So one slow window, as after a pause, is none.
 */
final class ChangeDetector {
    private static final int LEAST_REQUESTS_PER_PERIOD = 8;

    private static final Condition<Rise> MATTERS = atLeast("rise_ns", Rise::riseNs, 1e6);
    private static final Condition<Rise> BEYOND_NOISE = atLeast("times_the_noise", Rise::overNoise, 1);

    private static final Rule<Rise> LASTING = Rule.of(
            "route_waits_longer",
            "A route's windows are merged into periods of 8 requests. The stretch of two or more that stands out most is set against all before it, by the median period's mean request. The noise is the least Student's t that counts: 4 + 6 / degrees of freedom.",
            MATTERS,
            atLeast("times_as_slow", Rise::ratio, 1.5),
            BEYOND_NOISE);
    private static final Rule<Rise> DOUBTFUL = Rule.of(
            "route_much_slower",
            "The same for a stretch of three or more that has ended, or in which running or delay grew most, as they also do beside busy neighbours.",
            MATTERS,
            atLeast("times_as_slow", Rise::ratio, 2),
            BEYOND_NOISE);

    static final List<Rule<?>> RULES = List.of(LASTING, DOUBTFUL);

    /** Periods differ by at least 10%, whatever these few show. */
    private static final double LEAST_DEVIATION = 0.1;

    private static final double LEAST_T = 4;

    /** Divided by the degrees of freedom and added to {@link #LEAST_T}. */
    private static final double MORE_T_FOR_FEW = 6;

    private final List<Period> before;
    private final List<Period> after;

    private record Rise(double beforeNs, double riseNs, double overNoise) {
        double ratio() {
            return (beforeNs + riseNs) / Math.max(1, beforeNs);
        }
    }

    /** Consecutive slots, and their requests. */
    private record Period(long firstSlot, long lastSlot, SpanSums requests) {
        double log() {
            return Math.log(Math.max(1.0, (double) requests.elapsedNs() / requests.spans));
        }
    }

    private ChangeDetector(List<Period> before, List<Period> after) {
        this.before = before;
        this.after = after;
    }

    static Optional<Change> find(
            Requests.RouteId id,
            SpanTree requests,
            Function<SpanTree, @Nullable String> suspects,
            Consumer<NearMiss> nearMisses) {
        List<Period> periods = periods(requests.series());
        ChangeDetector split = slowestStretch(periods);
        if (split == null) {
            return Optional.empty();
        }
        SpanSeries series = requests.series();
        double beforeNs = perRequest(split.before, series, SpanSums::elapsedNs);
        double riseNs = split.rise(series, SpanSums::elapsedNs);
        Part part = Collections.max(
                List.of(Part.values()), Comparator.comparingDouble(one -> split.rise(series, sums -> sums.ns(one))));
        boolean ended = split.before.size() + split.after.size() < periods.size();
        Rule<Rise> rule = ended || part == Part.RUNNING || part == Part.DELAY ? DOUBTFUL : LASTING;
        Outcome outcome = rule.weigh(new Rise(beforeNs, riseNs, split.overNoise()), Thresholds.DEFAULT);
        SpanSums slow = SpanSums.of(split.after.stream().map(Period::requests).toList());
        if (!outcome.holds()) {
            outcome.nearMiss(
                            id.service(),
                            null,
                            Route.title(id.method(), id.route()),
                            new Stretch(slow.startNs, slow.endNs))
                    .ifPresent(nearMisses);
            return Optional.empty();
        }
        SpanTree step = split.deepestStep(requests, riseNs);
        return Optional.of(new Change(
                id.service(),
                id.route(),
                id.method(),
                slow.startNs,
                ended ? Long.valueOf(slow.endNs) : null,
                Math.round(beforeNs),
                Math.round(beforeNs + riseNs),
                step == null ? null : step.name(),
                part,
                part == Part.WAITING || part == Part.UNKNOWN ? suspects.apply(step == null ? requests : step) : null,
                Math.round(riseNs * slow.spans),
                rule.id(),
                outcome.evidence().numbers()));
    }

    private static List<Period> periods(SpanSeries requests) {
        List<Period> periods = new ArrayList<>();
        SpanSums open = new SpanSums();
        long firstSlot = 0;
        for (Map.Entry<Long, SpanSums> slot : requests.slots.entrySet()) {
            firstSlot = open.spans == 0 ? slot.getKey() : firstSlot;
            if (open.add(slot.getValue()).spans >= LEAST_REQUESTS_PER_PERIOD) {
                periods.add(new Period(firstSlot, slot.getKey(), open));
                open = new SpanSums();
            }
        }
        return periods;
    }

    /** A stretch has two periods if it lasts to the end, and three otherwise. */
    private static @Nullable ChangeDetector slowestStretch(List<Period> periods) {
        int count = periods.size();
        double[] sums = new double[count + 1];
        for (int i = 0; i < count; i++) {
            sums[i + 1] = sums[i] + periods.get(i).log();
        }
        ChangeDetector best = null;
        double bestScore = 0;
        for (int from = 1; from + 2 <= count; from++) {
            for (int to = Math.min(from + 3, count); to <= count; to++) {
                double inside = to - from;
                double excess = sums[to] - sums[from] - sums[count] * inside / count;
                double score = excess / Math.sqrt(inside * (count - inside));
                if (score > bestScore) {
                    bestScore = score;
                    best = new ChangeDetector(periods.subList(0, from), periods.subList(from, to));
                }
            }
        }
        return best;
    }

    private double overNoise() {
        double[] earlier = before.stream().mapToDouble(Period::log).toArray();
        double[] later = after.stream().mapToDouble(Period::log).toArray();
        int degrees = earlier.length + later.length - 2;
        double deviation = Math.max(LEAST_DEVIATION, Math.sqrt((squares(earlier) + squares(later)) / degrees));
        double t = (mean(later) - mean(earlier)) / (deviation * Math.sqrt(1.0 / earlier.length + 1.0 / later.length));
        return t / (LEAST_T + MORE_T_FOR_FEW / degrees);
    }

    private @Nullable SpanTree deepestStep(SpanTree parent, double riseNs) {
        return parent.children().stream()
                .max(Comparator.comparingDouble(child -> rise(child.series(), SpanSums::elapsedNs)))
                .filter(child -> rise(child.series(), SpanSums::elapsedNs) >= riseNs / 2)
                .map(child -> Objects.requireNonNullElse(deepestStep(child, riseNs), child))
                .orElse(null);
    }

    private double rise(SpanSeries series, ToLongFunction<SpanSums> time) {
        return perRequest(after, series, time) - perRequest(before, series, time);
    }

    /** The median over periods of some time of a series, per request of its route. */
    private static double perRequest(List<Period> periods, SpanSeries series, ToLongFunction<SpanSums> time) {
        double[] values = periods.stream()
                .mapToDouble(
                        period -> series.slots.subMap(period.firstSlot, true, period.lastSlot, true).values().stream()
                                        .mapToLong(time)
                                        .sum()
                                / (double) period.requests.spans)
                .sorted()
                .toArray();
        return (values[(values.length - 1) / 2] + values[values.length / 2]) / 2;
    }

    private static double mean(double[] values) {
        return Arrays.stream(values).average().orElseThrow();
    }

    private static double squares(double[] values) {
        double mean = mean(values);
        return Arrays.stream(values)
                .map(value -> (value - mean) * (value - mean))
                .sum();
    }
}
