package dev.pollwatch.diagnose.verdict;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.diagnose.Finding.Severity;
import dev.pollwatch.diagnose.Kind;
import dev.pollwatch.store.table.Row;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BinaryOperator;

/**
 * Rows of {@code findings}, added up per host, kind, subject and route. A sum has the columns of
 * its worst row, with the time span, the occurrences and the harms of all its rows.
 */
public final class Findings {
    /** The columns that add up. */
    public static final List<String> SUMS =
            List.of("occurrences", "worker_lost_ns", "others_waited_ns", "runtime_stalled_ns");

    /** Ties go to the earliest, so that the order in which rows arrive does not matter. */
    public static final Comparator<Row> WORST_FIRST =
            Comparator.comparing((Row finding) -> kind(finding) == Kind.STUCK_WORKER)
                    .thenComparing(Findings::severity)
                    .thenComparingLong(finding -> finding.number("worst"))
                    .reversed()
                    .thenComparingLong(finding -> finding.number("example_start_ns"))
                    .thenComparing(finding -> finding.text("finding_id"));

    private static final int VERSION = 1;

    private final Map<List<Object>, Row> sums = new HashMap<>();
    private final int kept;
    private boolean dropped;

    /** Holds at least this many of the worst sums, and at most twice as many. */
    Findings(int kept) {
        this.kept = kept;
    }

    public static Kind kind(Row finding) {
        return Kind.of(finding.text("kind"));
    }

    public static Severity severity(Row finding) {
        return Severity.valueOf(finding.text("severity").toUpperCase(Locale.ROOT));
    }

    /** Such as {@code shop/web-2}, for a row of any table. */
    public static String host(Row row) {
        return row.partition().service() + "/" + row.text("host");
    }

    /** What tells a finding from others of its kind on its process, in every window. */
    public static String subject(Row finding) {
        if (finding.get("subject") instanceof String subject) {
            return subject;
        }
        // Release 0.1 stored no subject, and had only these kinds.
        String column =
                switch (finding.text("kind")) {
                    case "stuck_worker", "kernel_wait", "cpu_contention" -> "worker_id";
                    case "long_poll", "scheduling_delay" -> "spawn_loc";
                    case "incomplete_data" -> "cause";
                    default -> "runtime";
                };
        return Objects.toString(finding.get(column), "");
    }

    /** The same for all rows about one problem on one host. */
    public static List<String> identity(Row finding) {
        return List.of(
                finding.partition().service(),
                finding.text("host"),
                finding.text("kind"),
                subject(finding));
    }

    private static List<Object> key(Row finding) {
        return List.of(identity(finding), Objects.toString(finding.get("route"), ""));
    }

    void add(Row finding) {
        sums.merge(key(finding), finding, Findings::plus);
        if (sums.size() / 2 >= kept) {
            // The worst of each kind stays, so that a flood of one kind hides no other.
            Set<Kind> kinds = EnumSet.noneOf(Kind.class);
            List<Row> worstFirst = worstFirst();
            for (int rank = 0; rank < worstFirst.size(); rank++) {
                if (!kinds.add(kind(worstFirst.get(rank))) && rank >= kept) {
                    sums.remove(key(worstFirst.get(rank)));
                    dropped = true;
                }
            }
        }
    }

    List<Row> worstFirst() {
        return sums.values().stream().sorted(WORST_FIRST).toList();
    }

    /** Whether lesser sums had to go. */
    boolean dropped() {
        return dropped;
    }

    static Row plus(Row a, Row b) {
        return combine(a, b, Long::sum);
    }

    /** The worse of two rows, over the time of both, and with their counts and harms combined. */
    static Row combine(Row a, Row b, BinaryOperator<Long> counts) {
        Row both = (WORST_FIRST.compare(a, b) <= 0 ? a : b).scalars();
        Map<String, BinaryOperator<Long>> columns =
                new HashMap<>(
                        Map.of(
                                "start_ns",
                                Math::min,
                                "end_ns",
                                Math::max,
                                "longest_stall_ns",
                                Math::max));
        SUMS.forEach(column -> columns.put(column, counts));
        columns.forEach(
                (column, how) -> {
                    if (a.get(column) != null || b.get(column) != null) {
                        both.set(column, how.apply(a.number(column), b.number(column)));
                    }
                });
        return both;
    }

    void write(WireWriter out) {
        out.part(VERSION, to -> to.list(sums.values(), Row::write).flag(dropped));
    }

    void restore(WireReader in) {
        in.restorePart(
                Findings.class,
                VERSION,
                version -> {
                    in.list(Row::restore).forEach(this::add);
                    dropped |= in.flag();
                });
    }
}
