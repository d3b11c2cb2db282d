package dev.pollwatch.diagnose;

import dev.pollwatch.base.text.Secrets;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.rebuild.polls.Round;
import dev.pollwatch.summary.Occurrences;
import dev.pollwatch.summary.RecentSums;
import dev.pollwatch.summary.StackCounts;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Cases that matter only if there are enough of them within 10 s. They wait here, by subject and
 * window, until later ones confirm them, so the length of the windows changes no verdict.
 */
final class Episodes {
    static final long SPAN_NS = 10_000_000_000L;

    private static final int VERSION = 1;
    private static final int MAX_SUBJECTS = 256;
    private static final int MAX_NAMES = 32;

    private final RecentSums sums = new RecentSums();
    private final Map<String, TreeMap<Long, Tally>> tallies = new TreeMap<>();

    /** One subject's cases in one window. */
    static final class Tally {
        final String subject;
        final long windowStartNs;
        Occurrences cases;
        StackCounts stacks = new StackCounts();
        final Map<String, Long> routes = new TreeMap<>();

        /** Whatever else its detector counts, by name. */
        final Map<String, Long> counts = new TreeMap<>();

        private boolean confirmed;

        private Tally(String subject, long windowStartNs, Occurrences cases) {
            this.subject = subject;
            this.windowStartNs = windowStartNs;
            this.cases = cases;
        }

        void addRoute(@Nullable String route) {
            count(routes, Objects.toString(route, ""), 1);
        }

        /** The route of most cases. */
        @Nullable String route() {
            Votes<String> votes = new Votes<>();
            routes.forEach((route, count) -> votes.add(route.isEmpty() ? null : route, count));
            return votes.majority();
        }

        void count(String name, long amount) {
            count(counts, name, amount);
        }

        private static void count(Map<String, Long> counts, String name, long amount) {
            if (counts.size() < MAX_NAMES || counts.containsKey(name)) {
                counts.merge(name, amount, Long::sum);
            }
        }
    }

    /** Adds cases that ended at a monotonic time, and returns their tally. */
    Tally add(String subject, long timeNs, Occurrences cases, DetectorContext context) {
        sums.add(subject, timeNs, cases.count(), cases.sum());
        long windowNs = context.settings().windowOf(cases.endNs());
        if (tallies.size() >= MAX_SUBJECTS && !tallies.containsKey(subject)) {
            return new Tally(subject, windowNs, cases);
        }
        return tallies.computeIfAbsent(subject, unseen -> new TreeMap<>())
                .compute(
                        windowNs,
                        (startNs, known) -> {
                            if (known == null) {
                                return new Tally(subject, windowNs, cases);
                            }
                            known.cases = known.cases.plus(cases);
                            return known;
                        });
    }

    /** Adds to a sum that cases are measured against. */
    void addBaseline(String name, long timeNs, long count, long total) {
        sums.add(name, timeNs, count, total);
    }

    /** A subject's cases, or a baseline, in the 10 s up to a time. */
    RecentSums.Sum recent(String name, long timeNs) {
        return sums.between(name, timeNs - SPAN_NS, timeNs);
    }

    /** Confirms a tally, and those of its subject in the 10 s before. */
    void confirm(Tally latest) {
        for (Tally tally : tallies.getOrDefault(latest.subject, new TreeMap<>()).values()) {
            tally.confirmed |= tally.cases.endNs() >= latest.cases.endNs() - SPAN_NS;
        }
    }

    /** Ends a report, and returns the confirmed tallies whose windows have closed. */
    List<Tally> takeDue(DetectorContext context) {
        Round round = context.round();
        List<Tally> due = new ArrayList<>();
        for (TreeMap<Long, Tally> windows : tallies.values()) {
            for (Iterator<Tally> all = windows.values().iterator(); all.hasNext(); ) {
                Tally tally = all.next();
                boolean expired =
                        round.breaks()
                                || tally.cases.endNs() + SPAN_NS - round.offsetNs()
                                        < round.untilNs();
                if (context.isClosed(tally.windowStartNs) && (tally.confirmed || expired)) {
                    all.remove();
                    if (tally.confirmed) {
                        due.add(tally);
                    }
                }
            }
        }
        tallies.values().removeIf(Map::isEmpty);
        if (round.breaks()) {
            sums.clear();
        } else if (round.untilNs() != Long.MIN_VALUE) {
            sums.forgetBefore(round.untilNs() - 2 * SPAN_NS);
        }
        return due;
    }

    void write(WireWriter out) {
        List<Tally> all =
                tallies.values().stream().flatMap(windows -> windows.values().stream()).toList();
        out.part(VERSION, fields -> sums.write(fields.list(all, Episodes::writeTally)));
    }

    private static void writeTally(Tally tally, WireWriter out) {
        tally.cases.write(out.text(tally.subject).i64(tally.windowStartNs));
        tally.stacks.write(out);
        out.countMap(tally.routes).countMap(tally.counts).flag(tally.confirmed);
    }

    void restore(WireReader in) {
        in.restorePart(
                Episodes.class,
                VERSION,
                version -> {
                    in.each(() -> restoreTally(in));
                    sums.restore(in);
                });
    }

    private void restoreTally(WireReader in) {
        Tally tally = new Tally(Secrets.scrub(in.text()), in.i64(), Occurrences.read(in));
        tally.stacks = StackCounts.read(in);
        in.countMap()
                .forEach(
                        (route, count) ->
                                tally.routes.merge(Secrets.scrub(route), count, Long::sum));
        tally.counts.putAll(in.countMap());
        tally.confirmed = in.flag();
        tallies.computeIfAbsent(tally.subject, unseen -> new TreeMap<>())
                .put(tally.windowStartNs, tally);
    }
}
