package dev.pollwatch.query.report;

import dev.pollwatch.base.text.Human;
import dev.pollwatch.query.Database;
import java.util.List;
import java.util.function.DoubleFunction;

/**
 * Hosts that stand out from the others of their service: by a measure at least three times the median host's, and large
 * enough to matter.
 */
public record Outliers(List<Outlier> hosts, long total) {
    private static final int MAX_HOSTS = 12;
    private static final int LEAST_FLEET = 3;
    private static final int LEAST_RATIO = 3;

    /** A host, by the measure in which it stands out most. */
    record Outlier(String service, String host, String measure, String value, String median, String ratio) {}

    private record Measured(String service, String host, String measure, double value, double median, long total) {}

    public static Outliers read(Database database) {
        String sql = """
                WITH hosts AS (
                  SELECT service, host,
                    max(max_duration_ns)::double AS "longest poll",
                    sum(duration_sum_ns) / nullif(sum(polls), 0) AS "mean poll",
                    sum(delay_sum_ns) / nullif(sum(measured_polls), 0) AS "mean delay",
                    %s AS "busy share"
                  FROM host_sums GROUP BY ALL
                ), floors(measure, least_value) AS (
                  VALUES ('longest poll', 10e6), ('mean poll', 100e3), ('mean delay', 1e6), ('busy share', 0.2)
                ), compared AS (
                  SELECT *, median(value) OVER fleet AS median, count(*) OVER fleet AS peers
                  FROM hosts UNPIVOT (value FOR measure IN ("longest poll", "mean poll", "mean delay", "busy share"))
                  WINDOW fleet AS (PARTITION BY service, measure)
                ), outlying AS (
                  FROM compared JOIN floors USING (measure)
                  WHERE peers >= ? AND value >= least_value AND value >= ? * median
                  QUALIFY row_number() OVER (PARTITION BY service, host ORDER BY value / median DESC, measure) = 1)
                SELECT *, count(*) OVER () AS total FROM outlying ORDER BY value / median DESC, service, host LIMIT ?""".formatted(HostRows.BUSY_SHARE);
        List<Measured> measured = database.list(Measured.class, sql, LEAST_FLEET, LEAST_RATIO, MAX_HOSTS);
        return new Outliers(
                measured.stream().map(Outliers::describe).toList(),
                measured.isEmpty() ? 0 : measured.get(0).total());
    }

    private static Outlier describe(Measured measured) {
        DoubleFunction<String> format = measured.measure().equals("busy share")
                ? share -> Human.percent(share, 1)
                : ns -> Human.duration(Math.round(ns));
        return new Outlier(
                measured.service(),
                measured.host(),
                measured.measure(),
                format.apply(measured.value()),
                format.apply(measured.median()),
                measured.median() == 0 ? "n/a" : Human.count(Math.round(measured.value() / measured.median())) + "×");
    }
}
