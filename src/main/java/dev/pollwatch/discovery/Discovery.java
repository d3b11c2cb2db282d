package dev.pollwatch.discovery;

import dev.pollwatch.io.Locations;
import dev.pollwatch.load.SegmentStore;
import dev.pollwatch.segment.SegmentFile;
import dev.pollwatch.segment.SegmentKey;
import dev.pollwatch.segment.SegmentSplit;
import dev.pollwatch.text.UsageException;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.flink.core.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * Follows the inputs, and says what to read next.
 *
 * <p>{@link #list} does the slow I/O and changes nothing that is stored. {@link #apply} takes its
 * result into state. They may run on different threads, but take turns, so a snapshot between them
 * loses nothing: the next listing finds the same files.
 */
public final class Discovery {
    private static final int VERSION = 1;

    /** A local file younger than this may be half copied. */
    private static final long SETTLE_MS = 1_000;

    /**
     * A {@code .bin.gz} beside its {@code .bin} is unfinished, until it has lain still this long.
     */
    private static final long REPLACE_MS = 10_000;

    private final DiscoverySettings settings;
    private final Planner planner;
    private final SeenFiles seen = new SeenFiles();
    private final Map<String, Long> newestFolders = new HashMap<>();
    private Set<String> knownDays = Set.of();
    private RecentFolders.Slice slice = RecentFolders.Slice.WHOLE;
    private long sweepBeganMs;
    private boolean started;

    /** What one listing found. */
    public static final class Listing {
        private final long startedMs;
        private final List<SegmentFile> tooOld = new ArrayList<>();
        private List<SegmentFile> taken = List.of();
        private List<ListedSegment> found = List.of();
        private @Nullable RecentFolders recent;
        private int unrelated;
        private int outOfScope;

        private Listing(long startedMs) {
            this.startedMs = startedMs;
        }

        private @Nullable String whyEmpty() {
            if (found.stream().anyMatch(ListedSegment::wanted)) {
                return null;
            } else if (outOfScope > 0 || !taken.isEmpty()) {
                return "no segment matches --service, --host, --from and --to";
            }
            return unrelated == 0
                    ? "no files there"
                    : "none of the "
                            + unrelated
                            + " files there is a finished segment (*.bin or *.bin.gz)";
        }

        /** Segments in scope, whether or not an earlier run has read them. */
        public long segmentsInScope() {
            return found.stream().filter(ListedSegment::wanted).count();
        }
    }

    public Discovery(DiscoverySettings settings) {
        this.settings = settings;
        this.planner = new Planner(settings);
    }

    /** Whether a listing has been applied, which for input that is not continuous is all. */
    public boolean started() {
        return started;
    }

    /**
     * A first listing for a command, to which an unreadable input, or one with no segments, is bad
     * usage.
     */
    public Listing listOrRefuse() {
        try {
            Listing listing = list(System.currentTimeMillis());
            String whyEmpty = listing.whyEmpty();
            if (whyEmpty != null) {
                throw new UsageException(String.join(", ", settings.inputs()) + ": " + whyEmpty);
            }
            return listing;
        } catch (IOException e) {
            throw new UsageException(String.valueOf(e.getMessage()));
        }
    }

    /** Refuses inputs that cannot be reached, without listing them. They may still be empty. */
    public static void requireReachable(DiscoverySettings settings) {
        for (String input : settings.inputs()) {
            Path path = Locations.resolve(input);
            try {
                Lister.status(path, true);
            } catch (IOException e) {
                throw Locations.unusable(path, e);
            }
        }
    }

    public Listing list(long nowMs) throws IOException {
        Listing listing = new Listing(nowMs);
        if (settings.continuous()) {
            listing.recent =
                    new RecentFolders(Map.copyOf(newestFolders), knownDays, nowMs, slice, settings);
        }
        List<SegmentFile> fresh = new ArrayList<>();
        try (SegmentStore store = new SegmentStore(settings.maxSegmentBytes())) {
            Lister lister =
                    new Lister(settings.scope(), store, file -> consider(file, listing, fresh));
            for (String input : settings.inputs()) {
                try {
                    lister.list(input, listing.recent);
                } catch (IOException e) {
                    throw new IOException(
                            Locations.unusable(Locations.resolve(input), e).getMessage(), e);
                }
            }
            listing.unrelated = lister.unrelated;
            listing.outOfScope += lister.pruned;
            listing.taken = settled(fresh, nowMs);
            listing.found = new Identifier(settings.scope(), store).identify(listing.taken);
        }
        return listing;
    }

    /** The splits that follow from a listing, and from the time that has passed. */
    public synchronized List<SegmentSplit> apply(Listing listing, Ledger ledger) {
        started = true;
        if (listing.recent == null) {
            return planner.plan(listing.found, ledger, listing.startedMs);
        }
        List<ListedSegment> found =
                listing.found.stream().filter(one -> seen.isNew(key(one), openedMs(one))).toList();
        remember(listing);
        newestFolders.putAll(listing.recent.newest());
        knownDays = listing.recent.days();
        advanceSweep(listing.startedMs);
        return planner.plan(found, ledger, listing.startedMs);
    }

    private void remember(Listing listing) {
        for (SegmentFile file : listing.tooOld) {
            SegmentKey key = file.parseKey();
            seen.add(key, file.modifiedMs(), listing.startedMs);
            seen.opened(key, file.modifiedMs());
        }
        listing.taken.forEach(
                file -> seen.add(file.parseKey(), file.modifiedMs(), listing.startedMs));
        listing.found.forEach(one -> seen.opened(key(one), openedMs(one)));
    }

    /** Only a whole sweep shows that a series is out of reach. */
    private void advanceSweep(long nowMs) {
        if (slice.number() == 0) {
            sweepBeganMs = nowMs;
        }
        if (slice.isLast()) {
            seen.forgetUnlistedSince(sweepBeganMs - settings.forgetAfter().toMillis());
            slice =
                    new RecentFolders.Slice(
                            0,
                            Math.max(1, settings.sweepInterval().dividedBy(settings.interval())));
        } else {
            slice = new RecentFolders.Slice(slice.number() + 1, slice.count());
        }
    }

    private static SegmentKey key(ListedSegment found) {
        return Objects.requireNonNull(found.segment().file()).parseKey();
    }

    private static long openedMs(ListedSegment found) {
        return found.segment().dated() ? found.segment().openedWallNs() / 1_000_000 : 0;
    }

    public synchronized void write(WireWriter out) {
        out.part(
                VERSION,
                fields -> {
                    fields.flag(started)
                            .list(
                                    newestFolders.entrySet(),
                                    (newest, to) ->
                                            to.text(newest.getKey()).i64(newest.getValue()));
                    seen.write(fields);
                    planner.write(fields);
                });
    }

    public synchronized void restore(WireReader in) {
        in.restorePart(
                Discovery.class,
                VERSION,
                version -> {
                    started = in.flag();
                    in.each(() -> newestFolders.put(in.text(), in.i64()));
                    seen.restore(in);
                    planner.restore(in);
                });
    }

    private synchronized void consider(SegmentFile file, Listing listing, List<SegmentFile> fresh) {
        SegmentKey key = file.parseKey();
        boolean opening = settings.continuous() && !started && !settings.scope().hasFrom();
        if (!key.mayBeIn(settings.scope())) {
            listing.outOfScope++;
        } else if (opening
                && file.modifiedMs() < listing.startedMs - settings.initialAge().toMillis()) {
            listing.tooOld.add(file);
        } else if (!seen.contains(key, listing.startedMs)
                // On disk, a recorder that restarts may number its files from 0 again.
                || (file.isLocal() && seen.isRewritten(key, file.modifiedMs()))) {
            fresh.add(file);
        }
    }

    /** Leaves local files that may still be changing for a later listing. */
    private List<SegmentFile> settled(List<SegmentFile> files, long nowMs) {
        Map<String, List<SegmentFile>> twins = new LinkedHashMap<>();
        for (SegmentFile file : files) {
            SegmentFile gzip = file.isGzipByName() ? file : file.twin();
            twins.computeIfAbsent(gzip.location() + "/" + gzip.member(), name -> new ArrayList<>())
                    .add(file);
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
