-- Wall-clock nanoseconds as a timestamp in UTC, and back.
CREATE MACRO utc(ns) AS make_timestamp_ns(ns::BIGINT);
CREATE MACRO ns(moment) AS epoch_ns(moment::TIMESTAMP_NS);

-- A duration in nanoseconds as milliseconds, or as text such as '60.1 ms'.
CREATE MACRO ms(ns) AS round(ns / 1e6, 3);
CREATE MACRO human(ns) AS CASE
    WHEN abs(ns) < 999.5 THEN printf('%.0f ns', ns / 1e0)
    WHEN abs(ns) < 999.5e3 THEN printf('%.3g µs', ns / 1e3)
    WHEN abs(ns) < 999.5e6 THEN printf('%.3g ms', ns / 1e6)
    ELSE printf('%.1f s', ns / 1e9) END;

-- An aggregate that adds histograms bucket by bucket. It holds a group's histograms in memory.
CREATE MACRO histogram_sum(histogram) AS (
    SELECT coalesce(map_from_entries(list({key: _bucket, value: _count} ORDER BY _bucket)), MAP {})
    FROM (
        SELECT _entry.key AS _bucket, sum(_entry.value)::BIGINT AS _count
        FROM (SELECT unnest(_all) AS _entry FROM (SELECT flatten(list(map_entries(histogram))) AS _all))
        GROUP BY _bucket));

-- The bucket that holds the quantile, by nearest rank. Null for an empty histogram.
CREATE MACRO histogram_quantile(histogram, quantile) AS
    list_reduce(
        list_prepend(
            {key: NULL::BIGINT,
             value: -greatest(1, ceil(quantile * list_sum(map_values(histogram))))::BIGINT},
            list_sort(map_entries(histogram))),
        lambda so_far, entry: CASE WHEN so_far.value >= 0 THEN so_far
            ELSE {key: entry.key, value: so_far.value + entry.value} END).key;

-- How many values lie in the buckets from a duration up.
CREATE MACRO histogram_count_from(histogram, least_ns) AS
    coalesce(list_sum(list_transform(map_entries(histogram), lambda entry:
        CASE WHEN entry.key >= least_ns THEN entry.value ELSE 0 END)), 0)::BIGINT;
