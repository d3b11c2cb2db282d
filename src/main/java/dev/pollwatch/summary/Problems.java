package dev.pollwatch.summary;

import dev.pollwatch.findings.Finding;
import dev.pollwatch.table.Row;
import dev.pollwatch.text.Human;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.commons.text.WordUtils;

/**
 * Rows of {@code findings}, added up over their windows and ranked. A problem has the columns of
 * its worst row, with the time span, the occurrences and the harms of all its rows.
 */
public final class Problems {
    private static final int SHOWN = 8;
    private static final int LINE_WIDTH = 100;
    private static final List<String> SUMS =
            List.of("occurrences", "worker_lost_ns", "others_waited_ns", "runtime_stalled_ns");

    /** A frozen runtime first, then by severity, then by what others had to put up with. */
    public static final Comparator<Row> WORST_FIRST =
            Comparator.comparing(Problems::isFrozen)
                    .thenComparing(Problems::severity)
                    .thenComparingLong(
                            problem ->
                                    problem.number("worker_lost_ns")
                                            + problem.number("others_waited_ns"))
                    .thenComparing(Problems::kind, Comparator.reverseOrder())
                    .thenComparingLong(problem -> problem.number("worst"))
                    .reversed()
                    .thenComparing(problem -> problem.text("finding_id"));

    /** Ties go to the earliest, so that the order in which rows arrive does not matter. */
    private static final Comparator<Row> WORST_ROW_FIRST =
            Comparator.comparing(Problems::severity)
                    .thenComparingLong(finding -> finding.number("worst"))
                    .reversed()
                    .thenComparingLong(finding -> finding.number("example_start_ns"));

    private final Map<List<String>, Row> problems = new HashMap<>();
    private final int kept;
    private boolean dropped;

    /** Holds at least this many of the worst problems, and at most twice as many. */
    public Problems(int kept) {
        this.kept = kept;
    }

    public void add(Row finding) {
        List<String> identity =
                List.of(
                        host(finding),
                        finding.text("boot_id"),
                        finding.text("kind"),
                        subject(finding));
        problems.merge(identity, finding, Problems::addUp);
        if (problems.size() / 2 >= kept) {
            Set<Row> worth = new HashSet<>(shown());
            worth.addAll(ranked().subList(0, kept));
            dropped |= problems.values().retainAll(worth);
        }
    }

    /** What tells a finding from others of its kind on its process, in every window. */
    public static String subject(Row finding) {
        String column =
                switch (kind(finding)) {
                    case STUCK_WORKER, KERNEL_WAIT, CPU_CONTENTION -> "worker_id";
                    case LONG_POLL, SCHEDULING_DELAY -> "spawn_loc";
                    case QUEUE_DEPTH, IDLE_WITH_WORK, WORKER_IMBALANCE, TASK_LEAK -> "runtime";
                    case INCOMPLETE_DATA -> "cause";
                };
        return String.valueOf(finding.get(column));
    }

    public static Finding.Kind kind(Row finding) {
        return Finding.Kind.valueOf(finding.text("kind").toUpperCase(Locale.ROOT));
    }

    public static Finding.Severity severity(Row finding) {
        return Finding.Severity.valueOf(finding.text("severity").toUpperCase(Locale.ROOT));
    }

    /** Such as {@code shop/web-2}, for a row of any table. */
    public static String host(Row row) {
        return row.partition().service() + "/" + row.text("host");
    }

    public List<Row> ranked() {
        return problems.values().stream().sorted(WORST_FIRST).toList();
    }

    /** The few to read first, as lines that are safe on a terminal. */
    public List<String> lines(boolean withHosts) {
        List<String> lines = new ArrayList<>();
        List<Row> shown = shown();
        for (Row problem : shown) {
            lines.add(
                    Human.printable(
                            "  "
                                    + problem.text("severity")
                                    + " "
                                    + problem.text("kind")
                                    + (withHosts ? " on " + host(problem) : "")
                                    + ": "
                                    + extent(problem)));
            WordUtils.wrap(Human.printable(problem.text("message")), LINE_WIDTH - 6, "\n", false)
                    .lines()
                    .forEach(line -> lines.add("      " + line));
        }
        Set<List<String>> told = shown.stream().map(Problems::topic).collect(Collectors.toSet());
        long more =
                problems.values().stream()
                        .filter(
                                problem ->
                                        kind(problem) == Finding.Kind.LONG_POLL
                                                ? !told.contains(topic(problem))
                                                : !shown.contains(problem))
                        .count();
        if (more > 0) {
            lines.add(
                    "  and "
                            + (dropped ? "over " : "")
                            + Human.count(more)
                            + " more, lesser or of the same kind");
        }
        return lines;
    }

    /** The worst of every kind comes before a second of any, so that no kind hides another. */
    private List<Row> shown() {
        Map<List<String>, Row> worstByTopic = new LinkedHashMap<>();
        ranked().forEach(problem -> worstByTopic.putIfAbsent(topic(problem), problem));
        Collection<Row> distinct = worstByTopic.values();
        Set<Finding.Kind> kinds = EnumSet.noneOf(Finding.Kind.class);
        Set<Row> shown = new HashSet<>();
        for (Row problem : distinct) {
            if (kinds.add(kind(problem))) {
                shown.add(problem);
            }
        }
        for (Iterator<Row> rest = distinct.iterator(); rest.hasNext() && shown.size() < SHOWN; ) {
            shown.add(rest.next());
        }
        return distinct.stream().filter(shown::contains).toList();
    }

    /**
     * A stuck poll is a long one too, and one cause delays many locations and workers. So a host
     * shows one problem per location that holds workers, and one of each other kind.
     */
    private static List<String> topic(Row problem) {
        return List.of(
                host(problem),
                problem.get("worker_lost_ns") == null
                        ? problem.text("kind")
                        : "polls from " + problem.get("spawn_loc"));
    }

    private static String extent(Row problem) {
        long occurrences = problem.number("occurrences");
        long startNs = problem.number("start_ns");
        String counted =
                switch (kind(problem)) {
                    case STUCK_WORKER, LONG_POLL, SCHEDULING_DELAY -> "poll";
                    case QUEUE_DEPTH, KERNEL_WAIT -> "reading";
                    case IDLE_WITH_WORK, CPU_CONTENTION -> "period";
                    case WORKER_IMBALANCE, TASK_LEAK -> "window";
                    case INCOMPLETE_DATA -> "segment";
                };
        return Human.count(occurrences, counted)
                + (occurrences > 1
                        ? " in " + Human.duration(problem.number("end_ns") - startNs)
                        : "")
                + " from "
                + Human.time(startNs)
                + (occurrences > 1 ? ". In the worst window:" : "");
    }

    private static boolean isFrozen(Row problem) {
        return kind(problem) == Finding.Kind.STUCK_WORKER;
    }

    private static Row addUp(Row a, Row b) {
        Row sum = (WORST_ROW_FIRST.compare(a, b) <= 0 ? a : b).scalars();
        for (String column : SUMS) {
            if (a.get(column) != null || b.get(column) != null) {
                sum.set(column, a.number(column) + b.number(column));
            }
        }
        return sum.set("start_ns", Math.min(a.number("start_ns"), b.number("start_ns")))
                .set("end_ns", Math.max(a.number("end_ns"), b.number("end_ns")));
    }

    public void write(WireWriter out) {
        out.list(problems.values(), Row::write).flag(dropped);
    }

    public void restore(WireReader in) {
        in.list(Row::read).forEach(this::add);
        dropped = in.flag();
    }
}
