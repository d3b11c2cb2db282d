package dev.pollwatch.query.report;

import dev.pollwatch.text.Human;
import org.jspecify.annotations.Nullable;

/** Phrases that several parts of the report share. */
final class Wording {
    private Wording() {}

    /** Such as {@code web-4}, or {@code web-4 and 2 more hosts}. */
    static String hosts(String first, long count) {
        return count <= 1 ? first : first + " and " + Human.count(count - 1, "more host");
    }

    static String share(long part, long whole) {
        return Human.percent((double) part, (double) whole);
    }

    static String duration(@Nullable Long ns) {
        return ns == null ? "not measured" : Human.duration(ns);
    }

    /** A finding's value in its unit, which is {@code ns} or a plural noun. */
    static String value(long value, String unit) {
        return unit.equals("ns")
                ? Human.duration(value)
                : Human.count(value, unit.replaceFirst("s$", ""));
    }
}
