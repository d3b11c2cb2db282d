package dev.pollwatch.job.monitor;

import com.carrotsearch.hppc.LongHashSet;
import dev.pollwatch.diagnose.Finding;
import dev.pollwatch.diagnose.Human;
import dev.pollwatch.segment.Anomaly;
import dev.pollwatch.segment.SegmentStatus;
import dev.pollwatch.table.Row;
import dev.pollwatch.table.Table;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.commons.codec.digest.MurmurHash3;
import org.apache.commons.text.WordUtils;

/** What a backfill says at its end, gathered from its rows in bounded space. */
final class RunSummary {
    private static final int KEPT_PROBLEMS = 500;
    private static final int SHOWN_PROBLEMS = 6;
    private static final int SHOWN_DAMAGE = 5;
    private static final int SHOWN_POLLS = 3;
    private static final long FROZEN_NS = 1_000_000_000L;

    /** A frozen runtime first, then by severity, then by what others had to put up with. */
    private static final Comparator<Row> WORST_FIRST =
            Comparator.comparing(
                            (Row finding) ->
                                    finding.text("kind")
                                                    .equals(Finding.Kind.STUCK_WORKER.toString())
                                            || finding.number("runtime_stalled_ns") >= FROZEN_NS)
                    .thenComparing(
                            finding ->
                                    Finding.Severity.valueOf(
                                            finding.text("severity").toUpperCase(Locale.ROOT)))
                    .thenComparingLong(
                            finding ->
                                    finding.number("worker_lost_ns")
                                            + finding.number("others_waited_ns"))
                    .thenComparingLong(finding -> finding.number("worst"))
                    .reversed();

    private final Map<String, Long> counts = new TreeMap<>();
    private final LongHashSet processes = new LongHashSet();
    private final List<String> damage = new ArrayList<>();
    private final List<Row> longestPolls = new ArrayList<>();

    /** The worst finding of each kind on each host. */
    private final Map<String, Row> problems = new HashMap<>();

    static boolean wasRead(Row segment) {
        return segment.get("key") != null
                && !segment.text("status").equals(SegmentStatus.DUPLICATE.toString());
    }

    void add(Row row) {
        if (row.table() == Table.SEGMENTS) {
            addSegment(row);
        } else if (row.table() == Table.FINDINGS) {
            addFinding(row);
        } else {
            addWindow(row);
        }
    }

    long damaged() {
        return Arrays.stream(SegmentStatus.values())
                .filter(SegmentStatus::isDamage)
                .mapToLong(status -> count(status.toString()))
                .sum();
    }

    private void addSegment(Row segment) {
        String status = segment.text("status");
        add(status, 1);
        add("events", segment.number("events"));
        if (segment.number("events") > 0) {
            processes.add(
                    MurmurHash3.hash128x64(
                            (FindingLines.process(segment) + "\0" + segment.text("boot_id"))
                                    .getBytes(StandardCharsets.UTF_8))[0]);
            Map<?, ?> metadata = (Map<?, ?>) Objects.requireNonNull(segment.get("metadata"));
            Object rate = metadata.get("sched.wait_sample_rate");
            add("sampled kernel waits", rate != null && !rate.equals("1") ? 1 : 0);
        }
        ((Map<?, ?>) Objects.requireNonNull(segment.get("anomalies")))
                .forEach((anomaly, count) -> add((String) anomaly, (Long) count));
        if (SegmentStatus.valueOf(status.toUpperCase(Locale.ROOT)).isDamage()
                && damage.size() < SHOWN_DAMAGE) {
            damage.add(segment.text("key") + " is " + status + ": " + segment.text("problem"));
        }
    }

    private void addFinding(Row finding) {
        add("findings", finding.number("occurrences") > 0 ? 1 : 0);
        // A poll that was stuck is one problem, not two. Damage has lines of its own.
        boolean stuck = finding.text("kind").equals(Finding.Kind.STUCK_WORKER.toString());
        String kind = stuck ? Finding.Kind.LONG_POLL.toString() : finding.text("kind");
        Object location = finding.get("worker_lost_ns") == null ? "" : finding.get("spawn_loc");
        problems.merge(
                FindingLines.process(finding) + "\0" + kind + "\0" + location,
                finding,
                RunSummary::worse);
        if (problems.size() > 2 * KEPT_PROBLEMS) {
            problems.values().retainAll(new HashSet<>(worstProblems(KEPT_PROBLEMS)));
        }
    }

    /**
     * Of a stuck worker's rows the last says the most, though each holds only an increment of harm.
     */
    private static Row worse(Row a, Row b) {
        Comparator<Row> stuck =
                Comparator.comparingLong(
                        finding ->
                                finding.text("kind").equals(Finding.Kind.STUCK_WORKER.toString())
                                        ? -finding.number("worst")
                                        : 0);
        return stuck.thenComparing(WORST_FIRST).compare(a, b) <= 0 ? a : b;
    }

    private void addWindow(Row window) {
        for (String column : List.of("polls", "measured_polls", "uninstrumented_polls")) {
            add(column, window.number(column));
        }
        if (window.number("polls") > 0) {
            longestPolls.add(window);
            longestPolls.sort(
                    Comparator.comparingLong((Row one) -> -one.number("max_duration_ns")));
            Set<String> seen = new HashSet<>();
            longestPolls.removeIf(
                    one ->
                            !seen.add(FindingLines.process(one) + "\0" + one.get("spawn_loc"))
                                    || seen.size() > SHOWN_POLLS);
        }
    }

    List<String> lines() {
        List<String> lines = new ArrayList<>();
        lines.add(
                problems.isEmpty()
                        ? "No findings."
                        : "Worst of " + Human.count(count("findings"), "finding") + ":");
        for (Row finding : worstProblems(SHOWN_PROBLEMS)) {
            lines.add(
                    "  "
                            + finding.text("severity")
                            + " "
                            + finding.text("kind")
                            + " on "
                            + FindingLines.process(finding)
                            + " at "
                            + Human.time(finding.number("example_start_ns")));
            for (String line :
                    WordUtils.wrap(Human.printable(finding.text("message")), 92, "\n", false)
                            .lines()
                            .toList()) {
                lines.add("      " + line);
            }
        }
        lines.add("");
        String statuses =
                Arrays.stream(SegmentStatus.values())
                        .filter(status -> count(status.toString()) > 0)
                        .map(status -> Human.count(count(status.toString())) + " " + status)
                        .collect(Collectors.joining(", "));
        lines.add(
                "Read      "
                        + Human.count(processes.size(), "process")
                        + ", "
                        + Human.count(count("events"), "event")
                        + "; segments: "
                        + statuses);
        damage.forEach(line -> lines.add("Damaged   " + line));
        if (damaged() > damage.size()) {
            lines.add(
                    "Damaged   and "
                            + Human.count(damaged() - damage.size())
                            + " more: see the segments table");
        }
        long polls = count("polls") + count(Anomaly.UNPROVEN_POLLS.toString());
        lines.add(
                "Polls     "
                        + Human.count(polls)
                        + (polls == 0
                                ? ""
                                : ", "
                                        + Human.percent(
                                                (double) count("measured_polls"), (double) polls)
                                        + " with a measured scheduling delay"));
        for (Row window : longestPolls) {
            lines.add(
                    "Longest   "
                            + Human.duration(window.number("max_duration_ns"))
                            + " from "
                            + Objects.toString(window.get("spawn_loc"), "an unknown location")
                            + " on "
                            + FindingLines.process(window));
        }
        addCoverage(lines, polls);
        return lines.stream().map(Human::printable).toList();
    }

    private void addCoverage(List<String> lines, long polls) {
        if (count("measured_polls") < 0.99 * polls) {
            lines.add(
                    "Unknown   the delay of "
                            + Human.count(polls - count("measured_polls"), "poll")
                            + ": spawn tasks with dial9::spawn, or build with dial9's schedule-latency feature");
        }
        if (count("sampled kernel waits") > 0) {
            lines.add(
                    "Unknown   most kernel waits: dial9 reads them at only some parks (sched.wait_sample_rate)");
        }
        String anomalies =
                Arrays.stream(Anomaly.values())
                        .filter(anomaly -> count(anomaly.toString()) > 0)
                        .map(anomaly -> Human.count(count(anomaly.toString())) + " " + anomaly)
                        .collect(Collectors.joining(", "));
        if (!anomalies.isEmpty()) {
            lines.add("Counted   " + anomalies);
        }
    }

    private List<Row> worstProblems(int most) {
        return problems.values().stream().sorted(WORST_FIRST).limit(most).toList();
    }

    private void add(String name, long amount) {
        counts.merge(name, amount, Long::sum);
    }

    private long count(String name) {
        return counts.getOrDefault(name, 0L);
    }

    void write(WireWriter out) {
        out.countMap(counts).i64s(processes.toArray()).texts(damage).list(longestPolls, Row::write);
        out.list(
                problems.entrySet(),
                (problem, to) -> problem.getValue().write(to.text(problem.getKey())));
    }

    static RunSummary read(WireReader in) {
        RunSummary summary = new RunSummary();
        summary.counts.putAll(in.countMap());
        summary.processes.addAll(in.i64s());
        summary.damage.addAll(in.texts());
        summary.longestPolls.addAll(in.list(Row::read));
        in.each(() -> summary.problems.put(in.text(), Row.read(in)));
        return summary;
    }
}
