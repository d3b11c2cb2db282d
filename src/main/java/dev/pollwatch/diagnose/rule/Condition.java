package dev.pollwatch.diagnose.rule;

import dev.pollwatch.base.config.Threshold;
import dev.pollwatch.base.text.Human;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * One figure of what a rule weighs, set against a limit.
 *
 * @param figure its key in the evidence, which ends in its unit, such as {@code _ns} or {@code _share}
 * @param option null if the limit is fixed
 */
public record Condition<T>(
        String figure,
        ToDoubleFunction<T> value,
        Test test,
        @Nullable Threshold option,
        double usualLimit) {
    /** How the figure must stand to the limit. */
    public enum Test {
        AT_LEAST,
        OVER,
        UNDER,
        TRUE
    }

    public static <T> Condition<T> atLeast(String figure, ToDoubleFunction<T> value, double limit) {
        return new Condition<>(figure, value, Test.AT_LEAST, null, limit);
    }

    public static <T> Condition<T> atLeast(String figure, ToDoubleFunction<T> value, Threshold by) {
        return new Condition<>(figure, value, Test.AT_LEAST, by, by.defaultValue());
    }

    public static <T> Condition<T> over(String figure, ToDoubleFunction<T> value, double limit) {
        return new Condition<>(figure, value, Test.OVER, null, limit);
    }

    public static <T> Condition<T> over(String figure, ToDoubleFunction<T> value, Threshold by) {
        return new Condition<>(figure, value, Test.OVER, by, by.defaultValue());
    }

    public static <T> Condition<T> under(String figure, ToDoubleFunction<T> value, double limit) {
        return new Condition<>(figure, value, Test.UNDER, null, limit);
    }

    /** A fact, whose figure is 1 or 0. */
    public static <T> Condition<T> is(String fact, Predicate<T> holds) {
        return new Condition<>(fact, subject -> holds.test(subject) ? 1 : 0, Test.TRUE, null, 1);
    }

    /** Its limit as it stood when some evidence was taken. */
    public double limitIn(Evidence evidence) {
        return option == null ? usualLimit : evidence.figures().getOrDefault(option.key(), usualLimit);
    }

    /** What was not measured meets no condition. */
    public boolean isMetIn(Evidence evidence) {
        double seen = evidence.figures().getOrDefault(figure, Double.NaN);
        return switch (test) {
            case AT_LEAST, TRUE -> seen >= limitIn(evidence);
            case OVER -> seen > limitIn(evidence);
            case UNDER -> seen < limitIn(evidence);
        };
    }

    /** How near a figure that fails came to its limit, from 0 to 1. */
    double closenessIn(Evidence evidence) {
        Double seen = evidence.figures().get(figure);
        double limit = limitIn(evidence);
        return seen == null || seen <= 0 ? 0 : Math.min(seen / limit, limit / seen);
    }

    /** Such as {@code at least 10.0 ms (long-poll)}. */
    public String describe(double limit) {
        String words = test.name().toLowerCase(Locale.ROOT).replace('_', ' ');
        return test == Test.TRUE
                ? "yes"
                : words + " " + show(limit) + (option == null ? "" : " (" + option.key() + ")");
    }

    /** A value of its figure, for people. */
    public String show(double seen) {
        if (test == Test.TRUE) {
            return seen >= 1 ? "yes" : "no";
        }
        return switch (StringUtils.substringAfterLast(figure, "_")) {
            case "ns" -> Human.duration(Math.round(seen));
            case "share" -> Human.percent(seen, 1);
            default -> String.format(Locale.ROOT, seen % 1 == 0 ? "%,.0f" : "%,.2f", seen);
        };
    }
}
