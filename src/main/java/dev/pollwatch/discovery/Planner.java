package dev.pollwatch.discovery;

import com.carrotsearch.hppc.LongHashSet;
import com.carrotsearch.hppc.LongLongHashMap;
import com.carrotsearch.hppc.cursors.LongLongCursor;
import dev.pollwatch.ledger.Fingerprints;
import dev.pollwatch.ledger.Ledger;
import dev.pollwatch.ledger.PageCache;
import dev.pollwatch.segment.Ending;
import dev.pollwatch.segment.ProcessId;
import dev.pollwatch.segment.Segment;
import dev.pollwatch.segment.SegmentKey;
import dev.pollwatch.segment.SegmentSplit;
import dev.pollwatch.segment.SegmentStatus;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Turns the segments that listings find into splits: in order per process, each segment once. */
final class Planner {
    /** A backfill ends a process that has filed nothing for this much of history. */
    static final long QUIET_HISTORY_MS = Duration.ofHours(2).toMillis();

    private static final int VERSION = 2;

    /** How long an ended process's next index is kept, so that a later gap is still reported. */
    private static final long KEPT_PLACE_MS = Duration.ofDays(2).toMillis();

    /** A clock that is set back files a segment before the one that it follows. */
    private static final long DISORDER_MS = Duration.ofMinutes(10).toMillis();

    /** The time for a segment to be read and committed, and to show in the ledger. */
    private static final long LEDGER_DELAY_MS = PageCache.MAX_AGE.plusMinutes(10).toMillis();

    private final DiscoverySettings settings;
    private final Map<String, ProcessCursor> cursors = new LinkedHashMap<>();

    /** When each recent segment was taken, by fingerprint, to know a second copy of it. */
    private final LongLongHashMap takenMs = new LongLongHashMap();

    /**
     * Fingerprints from the slices that had files outside a bucket layout. Inside one, all copies
     * of a segment are filed under the same minute, and so come in one slice.
     */
    private final LongHashSet loose = new LongHashSet();

    private long nextTimeline;

    /** A listing's files that have an index and a readable head. They win over other copies. */
    private static final class Numbered {
        private final LongHashSet openings = new LongHashSet();
        private final Set<List<Object>> indexes = new HashSet<>();

        Numbered(List<ListedSegment> found) {
            for (ListedSegment one : found) {
                Segment segment = one.segment();
                if (segment.index() != SegmentKey.NONE && segment.hasHead()) {
                    openings.add(Fingerprints.opening(segment.process(), segment.openedNs()));
                    indexes.add(List.of(segment.process(), segment.index()));
                }
            }
        }

        boolean holdsOriginalOf(Segment renamed) {
            return renamed.index() == SegmentKey.NONE
                    && openings.contains(
                            Fingerprints.opening(renamed.process(), renamed.openedNs()));
        }

        boolean holdsBetterThan(Segment unreadable) {
            return !unreadable.hasHead()
                    && indexes.contains(List.of(unreadable.process(), unreadable.index()));
        }
    }

    Planner(DiscoverySettings settings) {
        this.settings = settings;
    }

    /** Plans what a watch's listing found, and what has fallen due by the time that it began. */
    List<SegmentSplit> planNew(List<ListedSegment> found, Ledger ledger, long nowMs) {
        List<SegmentSplit> splits = new ArrayList<>();
        addAll(found, ledger, nowMs, splits);
        long forgetMs = settings.forgetAfter().toMillis();
        for (Iterator<ProcessCursor> all = cursors.values().iterator(); all.hasNext(); ) {
            ProcessCursor cursor = all.next();
            cursor.advance(
                    nowMs - settings.lateness().toMillis(),
                    false,
                    settings.scope(),
                    ledger,
                    splits);
            if (cursor.isQuietSince(nowMs - forgetMs)) {
                cursor.end(Ending.END, splits);
                all.remove();
            } else if (cursor.isQuietSince(nowMs - settings.flushAfter().toMillis())) {
                cursor.end(Ending.FLUSH, splits);
            }
        }
        long inLedgerMs = nowMs - Math.max(forgetMs, LEDGER_DELAY_MS);
        takenMs.removeAll((long fingerprint, long sinceMs) -> sinceMs < inLedgerMs);
        return splits;
    }

    /**
     * Plans a slice of a backfill that has more.
     *
     * @param reachedMs how far into history it goes, or 0 if it lies outside a bucket layout
     */
    List<SegmentSplit> planSlice(
            List<ListedSegment> found, Ledger ledger, long reachedMs, boolean anyLoose) {
        List<SegmentSplit> splits = new ArrayList<>();
        addAll(found, ledger, reachedMs, splits);
        takenMs.clear();
        Set<ProcessId> active = new HashSet<>();
        for (ListedSegment one : found) {
            Segment segment = one.segment();
            active.add(segment.process());
            if (anyLoose && segment.hasHead()) {
                loose.addAll(
                        Fingerprints.of(segment),
                        Fingerprints.opening(segment.process(), segment.openedNs()));
            }
        }
        for (Map.Entry<String, ProcessCursor> entry : cursors.entrySet()) {
            ProcessCursor cursor = entry.getValue();
            if (active.contains(cursor.highest().process())
                    || cursor.arrivedMs() > Math.max(0, reachedMs - QUIET_HISTORY_MS)) {
                boolean crowded = cursor.waiting().size() > Discovery.SLICE_FILES;
                cursor.advance(
                        crowded ? Long.MAX_VALUE : reachedMs - DISORDER_MS,
                        true,
                        settings.scope(),
                        ledger,
                        splits);
            } else if (!cursor.isIdle()) {
                finish(cursor, ledger, splits);
                entry.setValue(cursor.successor(nextTimeline++));
            }
        }
        cursors.values()
                .removeIf(
                        cursor ->
                                cursor.isIdle()
                                        && cursor.arrivedMs()
                                                <= Math.max(0, reachedMs - KEPT_PLACE_MS));
        return splits;
    }

    /** Plans a backfill's last slice, and ends every process. */
    List<SegmentSplit> planLast(List<ListedSegment> found, Ledger ledger) {
        List<SegmentSplit> splits = new ArrayList<>();
        addAll(found, ledger, 0, splits);
        cursors.values().forEach(cursor -> finish(cursor, ledger, splits));
        cursors.clear();
        takenMs.release();
        loose.release();
        return splits;
    }

    /** Lets a segment that gave no events be planned again. */
    void forget(Segment segment) {
        takenMs.remove(Fingerprints.of(segment));
    }

    /** The segments that the next plan may ask the ledger about, beside those that were found. */
    List<Segment> heldBeside(List<Segment> found) {
        Set<ProcessId> active = found.stream().map(Segment::process).collect(Collectors.toSet());
        List<Segment> held = new ArrayList<>();
        for (ProcessCursor cursor : cursors.values()) {
            held.addAll(cursor.waiting());
            if (active.contains(cursor.highest().process())) {
                held.add(cursor.highest());
            }
        }
        return held;
    }

    private void finish(ProcessCursor cursor, Ledger ledger, List<SegmentSplit> splits) {
        cursor.advance(Long.MAX_VALUE, false, settings.scope(), ledger, splits);
        cursor.end(Ending.END, splits);
    }

    private void addAll(
            List<ListedSegment> found, Ledger ledger, long nowMs, List<SegmentSplit> splits) {
        List<ListedSegment> inOrder = new ArrayList<>(found);
        // Of two copies the larger is read, since the other may be cut or lack its symbols.
        inOrder.sort(
                Comparator.comparingLong((ListedSegment one) -> one.segment().openedWallNs())
                        .thenComparingLong(one -> one.segment().index())
                        .thenComparingLong(one -> -one.segment().sizeBytes())
                        .thenComparing(one -> String.valueOf(one.segment().key())));
        Numbered numbered = new Numbered(found);
        for (ListedSegment one : inOrder) {
            add(one, numbered, ledger, nowMs, splits);
        }
    }

    private void add(
            ListedSegment found,
            Numbered numbered,
            Ledger ledger,
            long nowMs,
            List<SegmentSplit> splits) {
        Segment segment = found.segment();
        // A file that has been archived since it was read can be known only by its index.
        boolean read =
                ledger.wasRead(segment)
                        || (found.file().isUnreadable()
                                && segment.index() != SegmentKey.NONE
                                && ledger.hasIndexBefore(segment, segment.index()));
        boolean copyInListing =
                !takenMs.putIfAbsent(Fingerprints.of(segment), nowMs)
                        || numbered.holdsOriginalOf(segment);
        boolean copyInEarlierSlice = isInEarlierSlice(segment);
        // To a backfill that runs again, files that have been moved or repacked are nothing new.
        boolean isCopy =
                read
                        ? (settings.continuous() || copyInEarlierSlice)
                                && segment.hasHead()
                                && !ledger.wasReadByName(segment)
                        : copyInListing || copyInEarlierSlice;
        if (found.wanted() && isCopy) {
            addStandalone(
                    segment, SegmentStatus.DUPLICATE, "another copy of it is read", ledger, splits);
        }
        if (copyInListing) {
            return;
        }
        boolean wanted = found.wanted() && !read && !copyInEarlierSlice;
        if (wanted && found.hasTwin()) {
            addStandalone(
                    segment,
                    SegmentStatus.DUPLICATE,
                    "it is read once, from this or from its .bin.gz",
                    ledger,
                    splits);
        }
        if (segment.index() == SegmentKey.NONE || numbered.holdsBetterThan(segment)) {
            if (wanted) {
                addStandalone(segment, SegmentStatus.OK, null, ledger, splits);
            }
            return;
        }
        long sinceMs =
                settings.continuous()
                        ? Math.min(found.file().modifiedMs(), nowMs)
                        : segment.openedWallNs() / 1_000_000;
        if (!cursorFor(found, ledger, splits).add(segment, wanted, sinceMs, nowMs) && wanted) {
            addStandalone(
                    segment,
                    SegmentStatus.LATE,
                    "it came after its turn, so it is read on its own",
                    ledger,
                    splits);
        }
    }

    private boolean isInEarlierSlice(Segment segment) {
        ProcessId process = segment.process();
        return !loose.isEmpty()
                && segment.hasHead()
                && (loose.contains(Fingerprints.of(segment))
                        || loose.contains(
                                segment.index() == SegmentKey.NONE
                                        ? Fingerprints.opening(process, segment.openedNs())
                                        : Fingerprints.content(
                                                process, SegmentKey.NONE, segment.openedNs())));
    }

    private ProcessCursor cursorFor(ListedSegment found, Ledger ledger, List<SegmentSplit> splits) {
        Segment segment = found.segment();
        String name = cursorName(segment, found.file().parseKey());
        ProcessCursor cursor = cursors.get(name);
        if (cursor != null
                && (cursor.isRestartedBy(segment)
                        || (!settings.continuous()
                                && cursor.isIdle()
                                && cursor.hasPassed(segment)))) {
            finish(cursor, ledger, splits);
            cursor = null;
        }
        if (cursor == null) {
            cursor = new ProcessCursor(nextTimeline++, segment);
            cursors.put(name, cursor);
        }
        return cursor;
    }

    /** Where a folder's name stands in for the boot id, the path tells recorders apart. */
    private static String cursorName(Segment segment, SegmentKey key) {
        ProcessId process = segment.process();
        boolean weak =
                key.service() == null
                        && process.bootId().equals(key.place().get(0))
                        && !SegmentKey.looksLikeBootId(process.bootId());
        return String.join(
                "\0",
                process.service(),
                process.host(),
                process.bootId(),
                weak ? key.series() : "");
    }

    /** Adds a split that is a timeline of its own, and so joins no other segment. */
    private void addStandalone(
            Segment segment,
            SegmentStatus verdict,
            @Nullable String note,
            Ledger ledger,
            List<SegmentSplit> splits) {
        splits.add(
                new SegmentSplit(
                        nextTimeline++,
                        0,
                        segment,
                        verdict,
                        note,
                        segment.index() > 0,
                        false,
                        ledger.reported(segment),
                        Ending.END));
    }

    void write(WireWriter out) {
        out.part(
                VERSION,
                fields -> {
                    fields.i64(nextTimeline)
                            .list(
                                    cursors.entrySet(),
                                    (cursor, to) ->
                                            cursor.getValue().write(to.text(cursor.getKey())));
                    fields.count(takenMs.size());
                    for (LongLongCursor taken : takenMs) {
                        fields.i64(taken.key).i64(taken.value);
                    }
                    fields.i64s(loose.toArray());
                });
    }

    void restore(WireReader in) {
        in.restorePart(
                Planner.class,
                VERSION,
                version -> {
                    nextTimeline = in.i64();
                    in.each(() -> cursors.put(in.text(), ProcessCursor.read(in)));
                    in.each(() -> takenMs.put(in.i64(), in.i64()));
                    if (version >= 2) {
                        loose.addAll(in.i64s());
                    }
                });
    }
}
