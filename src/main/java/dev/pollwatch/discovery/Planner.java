package dev.pollwatch.discovery;

import com.carrotsearch.hppc.LongHashSet;
import com.carrotsearch.hppc.LongLongHashMap;
import com.carrotsearch.hppc.cursors.LongLongCursor;
import dev.pollwatch.segment.Ending;
import dev.pollwatch.segment.ProcessId;
import dev.pollwatch.segment.Segment;
import dev.pollwatch.segment.SegmentFile;
import dev.pollwatch.segment.SegmentKey;
import dev.pollwatch.segment.SegmentSplit;
import dev.pollwatch.segment.SegmentStatus;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Turns the segments that listings find into splits: in order per process, each segment once. */
final class Planner {
    private static final int VERSION = 1;

    private final DiscoverySettings settings;
    private final Map<String, ProcessCursor> logs = new LinkedHashMap<>();

    /** When each recent segment was taken, by fingerprint, to know a second copy of it. */
    private final LongLongHashMap takenMs = new LongLongHashMap();

    private long nextTimeline;

    /** A listing's files that have both an index and a readable head, and so the best claim. */
    private static final class Numbered {
        private final LongHashSet openings = new LongHashSet();
        private final Set<List<Object>> indexes = new HashSet<>();

        Numbered(List<ListedSegment> found) {
            for (ListedSegment one : found) {
                Segment segment = one.segment();
                if (segment.index() != SegmentKey.NONE && segment.hasHead()) {
                    openings.add(Ledger.opening(segment.process(), segment.openedNs()));
                    indexes.add(List.of(segment.process(), segment.index()));
                }
            }
        }

        boolean holdsOriginalOf(Segment renamed) {
            return renamed.index() == SegmentKey.NONE
                    && openings.contains(Ledger.opening(renamed.process(), renamed.openedNs()));
        }

        boolean holdsBetterThan(Segment unreadable) {
            return !unreadable.hasHead()
                    && indexes.contains(List.of(unreadable.process(), unreadable.index()));
        }
    }

    Planner(DiscoverySettings settings) {
        this.settings = settings;
    }

    /** Plans what a listing that began at {@code nowMs} found, and what has fallen due. */
    List<SegmentSplit> plan(List<ListedSegment> found, Ledger ledger, long nowMs) {
        List<SegmentSplit> splits = new ArrayList<>();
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
        for (Iterator<ProcessCursor> all = logs.values().iterator(); all.hasNext(); ) {
            ProcessCursor log = all.next();
            log.advance(
                    settings.continuous() ? nowMs - settings.lateness().toMillis() : Long.MAX_VALUE,
                    settings.scope(),
                    ledger,
                    splits);
            if (log.isQuietSince(nowMs - settings.forgetAfter().toMillis())
                    || !settings.continuous()) {
                log.end(Ending.END, splits);
                all.remove();
            } else if (log.isQuietSince(nowMs - settings.flushAfter().toMillis())) {
                log.end(Ending.FLUSH, splits);
            }
        }
        long forgetBeforeMs =
                settings.continuous() ? nowMs - settings.forgetAfter().toMillis() : Long.MAX_VALUE;
        takenMs.removeAll((long fingerprint, long sinceMs) -> sinceMs < forgetBeforeMs);
        return splits;
    }

    private void add(
            ListedSegment found,
            Numbered numbered,
            Ledger ledger,
            long nowMs,
            List<SegmentSplit> splits) {
        Segment segment = found.segment();
        SegmentFile file = Objects.requireNonNull(segment.file());
        boolean wanted = found.wanted() && !ledger.wasRead(segment);
        if (!takenMs.putIfAbsent(Ledger.fingerprint(segment), nowMs)
                || numbered.holdsOriginalOf(segment)) {
            if (wanted) {
                alone(
                        segment,
                        SegmentStatus.DUPLICATE,
                        "another copy of it is read",
                        ledger,
                        splits);
            }
            return;
        }
        if (wanted && found.hasTwin()) {
            alone(
                    segment,
                    SegmentStatus.DUPLICATE,
                    "it is read once, from this or from its .bin.gz",
                    ledger,
                    splits);
        }
        if (segment.index() == SegmentKey.NONE || numbered.holdsBetterThan(segment)) {
            if (wanted) {
                alone(segment, SegmentStatus.OK, null, ledger, splits);
            }
            return;
        }
        String name = logName(segment, file.parseKey());
        ProcessCursor log = logs.get(name);
        if (log != null && log.isRestartedBy(segment)) {
            log.advance(Long.MAX_VALUE, settings.scope(), ledger, splits);
            log.end(Ending.END, splits);
            log = null;
        }
        if (log == null) {
            log = new ProcessCursor(nextTimeline++, segment);
            logs.put(name, log);
        }
        if (!log.add(segment, wanted, file.modifiedMs(), nowMs) && wanted) {
            alone(
                    segment,
                    SegmentStatus.LATE,
                    "it came after its turn, so it is read on its own",
                    ledger,
                    splits);
        }
    }

    /** A folder's name is a weak boot id: recorders in two places may share it and nothing else. */
    private static String logName(Segment segment, SegmentKey key) {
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

    private void alone(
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
                                    logs.entrySet(),
                                    (log, to) -> log.getValue().write(to.text(log.getKey())));
                    fields.count(takenMs.size());
                    for (LongLongCursor taken : takenMs) {
                        fields.i64(taken.key).i64(taken.value);
                    }
                });
    }

    void restore(WireReader in) {
        in.restorePart(
                Planner.class,
                VERSION,
                version -> {
                    nextTimeline = in.i64();
                    in.each(() -> logs.put(in.text(), ProcessCursor.read(in)));
                    in.each(() -> takenMs.put(in.i64(), in.i64()));
                });
    }
}
