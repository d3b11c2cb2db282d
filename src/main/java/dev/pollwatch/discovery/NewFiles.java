package dev.pollwatch.discovery;

import dev.pollwatch.load.SegmentStore;
import dev.pollwatch.load.Witnesses;
import dev.pollwatch.segment.SegmentFile;
import dev.pollwatch.segment.SegmentKey;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds the files that have come since a watch last looked. */
final class NewFiles {
    /** A local file younger than this may be half copied. */
    private static final long SETTLE_MS = 1_000;

    /**
     * A {@code .bin.gz} beside its {@code .bin} is unfinished, until it has lain still this long.
     */
    private static final long REPLACE_MS = 10_000;

    private final DiscoverySettings settings;
    private final List<RecentWalk> inputs;
    private final Witnesses witnesses;
    private final Map<String, Long> newestFolders = new HashMap<>();
    private SeenFiles seen = new SeenFiles();
    private Set<String> knownDays = Set.of();
    private long listedMs;

    /** One pass over the inputs. It takes effect when it is {@linkplain #accept accepted}. */
    static final class Scan {
        private final long startedMs;
        private final boolean first;
        private final RecentFolders recent;
        private final SeenFiles tooOld = new SeenFiles();
        List<SegmentFile> fresh = new ArrayList<>();
        long listed;

        private Scan(long startedMs, boolean first, RecentFolders recent) {
            this.startedMs = startedMs;
            this.first = first;
            this.recent = recent;
        }
    }

    NewFiles(DiscoverySettings settings, List<Lister> inputs, Witnesses witnesses) {
        this.settings = settings;
        this.inputs = inputs.stream().map(RecentWalk::new).toList();
        this.witnesses = witnesses;
    }

    Scan scan(long nowMs, boolean first, SegmentStore store) throws IOException {
        RecentFolders recent =
                new RecentFolders(Map.copyOf(newestFolders), knownDays, listedMs, nowMs, settings);
        Scan scan = new Scan(nowMs, first, recent);
        for (RecentWalk input : inputs) {
            input.list(recent, store, file -> consider(file, scan));
        }
        scan.fresh = settled(scan.fresh, nowMs);
        return scan;
    }

    /** False for a copy of a segment that was seen, and true for a later run's use of its name. */
    synchronized boolean isNew(ListedSegment found) {
        return seen.isNew(found.file().parseKey(), openedMs(found));
    }

    synchronized void accept(Scan scan, List<ListedSegment> found) {
        seen = scan.first ? scan.tooOld : seen;
        scan.fresh.forEach(file -> seen.add(file.parseKey(), file.modifiedMs(), scan.startedMs));
        found.forEach(one -> seen.opened(one.file().parseKey(), openedMs(one)));
        newestFolders.putAll(scan.recent.newest());
        knownDays = scan.recent.days();
        listedMs = scan.startedMs;
        // Only a whole sweep shows that a series is out of reach.
        seen.forgetUnlistedSince(
                listedMs - settings.sweepInterval().plus(settings.forgetAfter()).toMillis());
    }

    synchronized void write(WireWriter out) {
        out.list(
                newestFolders.entrySet(),
                (newest, to) -> to.text(newest.getKey()).i64(newest.getValue()));
        seen.write(out);
    }

    synchronized void restore(WireReader in) {
        in.each(() -> newestFolders.put(in.text(), in.i64()));
        seen.restore(in);
    }

    private static long openedMs(ListedSegment found) {
        return found.segment().dated() ? found.segment().openedWallNs() / 1_000_000 : 0;
    }

    private synchronized void consider(SegmentFile file, Scan scan) {
        SegmentKey key = file.parseKey();
        scan.listed++;
        witnesses.add(file);
        if (scan.first
                && !settings.scope().hasFrom()
                && file.damage() == null
                && file.modifiedMs() < scan.startedMs - settings.initialAge().toMillis()) {
            scan.tooOld.add(key, file.modifiedMs(), scan.startedMs);
            scan.tooOld.opened(key, file.modifiedMs());
        } else if (!seen.contains(key, scan.startedMs)
                // On disk, a recorder that restarts may number its files from 0 again.
                || (file.isLocal() && seen.isRewritten(key, file.modifiedMs()))) {
            scan.fresh.add(file);
        }
    }

    /** Leaves local files that may still be changing for a later listing. */
    private List<SegmentFile> settled(List<SegmentFile> files, long nowMs) {
        Map<String, List<SegmentFile>> twins = new LinkedHashMap<>();
        for (SegmentFile file : files) {
            SegmentFile gzip = file.isGzipByName() ? file : file.twin();
            twins.computeIfAbsent(gzip.name(), name -> new ArrayList<>()).add(file);
        }
        List<SegmentFile> settled = new ArrayList<>();
        for (List<SegmentFile> copies : twins.values()) {
            SegmentFile file = copies.get(0);
            long waitMs =
                    copies.size() > 1
                            ? REPLACE_MS
                            : file.isGzipByName()
                                    ? SETTLE_MS
                                    : Math.max(SETTLE_MS, settings.symbolWait().toMillis());
            // A time far ahead comes from a wrong clock, and would be waited for in vain.
            boolean changing =
                    copies.stream()
                            .anyMatch(
                                    copy ->
                                            copy.modifiedMs() > nowMs - waitMs
                                                    && copy.modifiedMs() < nowMs + 6 * REPLACE_MS);
            if (!(settings.continuous() && file.isLocal() && changing)) {
                settled.addAll(copies);
            }
        }
        return settled;
    }
}
