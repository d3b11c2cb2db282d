package dev.pollwatch.summary;

import com.carrotsearch.hppc.LongHashSet;
import dev.pollwatch.segment.Anomalies;
import dev.pollwatch.segment.Anomaly;
import dev.pollwatch.segment.SegmentStatus;
import dev.pollwatch.table.Row;
import dev.pollwatch.table.Table;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.apache.commons.codec.digest.MurmurHash3;
import org.apache.commons.lang3.math.NumberUtils;

/** How much was read and how much of it was measured, from the rows of the small tables. */
public final class Totals {
    private static final int NAMED_DAMAGE = 5;
    private static final List<String> SPAWN_SUMS =
            List.of("polls", "unproven_polls", "measured_polls", "uninstrumented_polls", "spawns");
    private static final List<String> WORKER_SUMS = List.of("unparks", "kernel_wait_readings");
    static final String KERNEL_WAIT_RATE = "kernel_wait_rate";
    static final String OWN_SPAWNS_ONLY = "own_spawns_only";
    static final String NO_SWITCH_SAMPLES = "no_switch_samples";

    private final Map<String, Long> counts = new TreeMap<>();
    private final List<String> damage = new ArrayList<>();
    // Hashes, since a fleet has many boots.
    private final LongHashSet processes = new LongHashSet();
    private final LongHashSet profiled = new LongHashSet();

    /** Takes a row of any table. */
    public void add(Row row) {
        if (row.table() == Table.SEGMENTS) {
            addSegment(row);
        } else if (row.table() == Table.SPAWN_WINDOWS) {
            SPAWN_SUMS.forEach(column -> add(column, row.number(column)));
        } else if (row.table() == Table.WORKER_WINDOWS) {
            WORKER_SUMS.forEach(column -> add(column, row.number(column)));
        } else if (row.table() == Table.STACK_WINDOWS && row.text("source").equals("cpu")) {
            // Before dial9 0.5, only a sample shows that the profiler is on.
            profiled.add(processOf(row));
        }
    }

    private void addSegment(Row segment) {
        String status = segment.text("status");
        add(status, 1);
        add("events", segment.number("events"));
        ((Map<?, ?>) Objects.requireNonNull(segment.get("anomalies")))
                .forEach((anomaly, count) -> add("anomaly." + anomaly, (Long) count));
        if (SegmentStatus.valueOf(status.toUpperCase(Locale.ROOT)).isDamage()) {
            damage.add(segment.text("key") + " is " + status + ": " + segment.text("problem"));
            // Rows arrive in any order, and every run should name the same segments.
            Collections.sort(damage);
            if (damage.size() > NAMED_DAMAGE) {
                damage.remove(NAMED_DAMAGE);
            }
        }
        if (segment.number("events") > 0) {
            addRecorder(
                    processOf(segment),
                    (Map<?, ?>) Objects.requireNonNull(segment.get("metadata")));
        }
    }

    private void addRecorder(long process, Map<?, ?> metadata) {
        processes.add(process);
        if (isOn("cpu.profile", metadata)) {
            profiled.add(process);
            add(NO_SWITCH_SAMPLES, isOn("sched.profile", metadata) ? 0 : 1);
        }
        add(
                OWN_SPAWNS_ONLY,
                "dial9-spawns-only".equals(metadata.get("tokio.poll_coverage")) ? 1 : 0);
        counts.merge(
                KERNEL_WAIT_RATE,
                NumberUtils.toLong((String) metadata.get("sched.wait_sample_rate"), 0),
                Math::max);
    }

    private static boolean isOn(String profiler, Map<?, ?> metadata) {
        return "true".equals(metadata.get(profiler + ".enabled"))
                && !metadata.containsKey(profiler + ".start_error");
    }

    private static long processOf(Row row) {
        return MurmurHash3.hash128x64(
                (Problems.host(row) + "\0" + row.text("boot_id")).getBytes(StandardCharsets.UTF_8))[
                0];
    }

    /** Those that had events. */
    public int processes() {
        return processes.size();
    }

    long processesWithoutProfiler() {
        return Arrays.stream(processes.toArray())
                .filter(process -> !profiled.contains(process))
                .count();
    }

    public long events() {
        return count("events");
    }

    /** Polls that have a row, proven or not. */
    public long polls() {
        return count("polls") + count("unproven_polls");
    }

    /** Polls whose scheduling delay is known. */
    public long measuredPolls() {
        return count("measured_polls");
    }

    public long segments(SegmentStatus status) {
        return count(status.toString());
    }

    /** Segments that were damaged or refused. */
    public long damaged() {
        return Arrays.stream(SegmentStatus.values())
                .filter(SegmentStatus::isDamage)
                .mapToLong(this::segments)
                .sum();
    }

    /** The first few of those by key, each with its cause. */
    public List<String> damage() {
        return Collections.unmodifiableList(damage);
    }

    /** The statuses that occurred, with their counts. */
    public Map<String, Long> statuses() {
        return occurred(SegmentStatus.values(), "");
    }

    /** The anomalies that occurred, with their counts. */
    public Map<String, Long> anomalies() {
        return occurred(Anomaly.values(), "anomaly.");
    }

    /** Takes counts that no segment's row carries. */
    void add(Anomalies anomalies) {
        anomalies.counts().forEach((anomaly, count) -> add("anomaly." + anomaly, count));
    }

    private Map<String, Long> occurred(Enum<?>[] names, String prefix) {
        Map<String, Long> occurred = new LinkedHashMap<>();
        for (Enum<?> name : names) {
            if (count(prefix + name) > 0) {
                occurred.put(name.toString(), count(prefix + name));
            }
        }
        return occurred;
    }

    long count(String name) {
        return counts.getOrDefault(name, 0L);
    }

    private void add(String name, long amount) {
        counts.merge(name, amount, Long::sum);
    }

    public void write(WireWriter out) {
        out.countMap(counts).texts(damage).i64s(processes.toArray()).i64s(profiled.toArray());
    }

    public void restore(WireReader in) {
        counts.putAll(in.countMap());
        damage.addAll(in.texts());
        processes.addAll(in.i64s());
        profiled.addAll(in.i64s());
    }
}
