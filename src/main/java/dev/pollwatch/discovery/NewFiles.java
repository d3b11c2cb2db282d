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

    /** One look at the inputs, which counts only once it is {@linkplain #accept accepted}. */
    static final class Look {
        private final long startedMs;
        private final boolean first;
        private final RecentFolders recent;
        private final SeenFiles tooOld = new SeenFiles();
        List<SegmentFile> fresh = new ArrayList<>();
        long listed;

        private Look(long startedMs, boolean first, RecentFolders recent) {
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

    Look look(long nowMs, boolean first, SegmentStore store) throws IOException {
        RecentFolders recent =
                new RecentFolders(Map.copyOf(newestFolders), knownDays, listedMs, nowMs, settings);
        Look look = new Look(nowMs, first, recent);
        for (RecentWalk input : inputs) {
            input.list(recent, store, file -> consider(file, look));
        }
        look.fresh = settled(look.fresh, nowMs);
        return look;
    }

    /** False for a copy of a segment that was seen, and true for a later run's use of its name. */
    synchronized boolean isNew(ListedSegment found) {
        return seen.isNew(found.file().parseKey(), openedMs(found));
    }

    synchronized void accept(Look look, List<ListedSegment> found) {
        seen = look.first ? look.tooOld : seen;
        look.fresh.forEach(file -> seen.add(file.parseKey(), file.modifiedMs(), look.startedMs));
        found.forEach(one -> seen.opened(one.file().parseKey(), openedMs(one)));
        newestFolders.putAll(look.recent.newest());
        knownDays = look.recent.days();
        listedMs = look.startedMs;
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

    private synchronized void consider(SegmentFile file, Look look) {
        SegmentKey key = file.parseKey();
        look.listed++;
        witnesses.add(file);
        if (look.first
                && !settings.scope().hasFrom()
                && file.damage() == null
                && file.modifiedMs() < look.startedMs - settings.initialAge().toMillis()) {
            look.tooOld.add(key, file.modifiedMs(), look.startedMs);
            look.tooOld.opened(key, file.modifiedMs());
        } else if (!seen.contains(key, look.startedMs)
                // On disk, a recorder that restarts may number its files from 0 again.
                || (file.isLocal() && seen.isRewritten(key, file.modifiedMs()))) {
            look.fresh.add(file);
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
