package dev.pollwatch.discovery;

import dev.pollwatch.segment.Locations;
import dev.pollwatch.segment.SegmentFile;
import dev.pollwatch.segment.SegmentKey;
import dev.pollwatch.segment.SegmentStore;
import dev.pollwatch.segment.Step;
import dev.pollwatch.segment.UsageException;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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
    /** How far back from a service's newest folder every listing of a bucket reaches. */
    private static final Duration RECENT = Duration.ofMinutes(5);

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
    private long sweptMs = Long.MIN_VALUE;
    private boolean started;

    /** What one listing found. */
    public static final class Listing {
        private final long startedMs;
        private final boolean sweep;
        private final List<SegmentKey> taken = new ArrayList<>();
        private List<Found> found = List.of();
        private @Nullable RecentFolders recent;
        private int unrelated;
        private int outOfScope;

        private Listing(long startedMs, boolean sweep) {
            this.startedMs = startedMs;
            this.sweep = sweep;
        }

        private @Nullable String whyEmpty() {
            if (found.stream().anyMatch(Found::wanted)) {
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
            return found.stream().filter(Found::wanted).count();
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
        Listing listing =
                new Listing(nowMs, sweptMs <= nowMs - settings.sweepInterval().toMillis());
        if (settings.continuous()) {
            Duration depth =
                    listing.sweep || RECENT.compareTo(settings.sweepDepth()) > 0
                            ? settings.sweepDepth()
                            : RECENT;
            listing.recent =
                    new RecentFolders(
                            Map.copyOf(newestFolders),
                            knownDays,
                            nowMs,
                            depth,
                            settings.scope().hasFrom());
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
            List<SegmentFile> settled = settled(fresh, nowMs);
            settled.forEach(file -> listing.taken.add(file.parseKey()));
            listing.found = new Identifier(settings.scope(), store).identify(settled);
        }
        return listing;
    }

    /** The steps that follow from a listing, and from the time that has passed. */
    public synchronized List<Step> apply(Listing listing, Ledger ledger) {
        started = true;
        if (listing.recent != null) {
            newestFolders.putAll(listing.recent.newest());
            knownDays = listing.recent.days();
            listing.taken.forEach(key -> seen.add(key, listing.startedMs));
            if (listing.sweep) {
                sweptMs = listing.startedMs;
                seen.forgetUnlistedSince(
                        sweptMs
                                - Math.max(
                                        settings.forgetAfter().toMillis(),
                                        Duration.ofHours(1).toMillis()));
            }
        }
        return planner.plan(listing.found, ledger, listing.startedMs);
    }

    public synchronized void write(WireWriter out) {
        out.flag(started)
                .list(
                        newestFolders.entrySet(),
                        (newest, to) -> to.text(newest.getKey()).i64(newest.getValue()));
        seen.write(out);
        planner.write(out);
    }

    public synchronized void restore(WireReader in) {
        started = in.flag();
        in.each(() -> newestFolders.put(in.text(), in.i64()));
        seen.restore(in);
        planner.restore(in);
    }

    private synchronized void consider(SegmentFile file, Listing listing, List<SegmentFile> fresh) {
        SegmentKey key = file.parseKey();
        boolean opening = settings.continuous() && !started && !settings.scope().hasFrom();
        if (!key.mayBeIn(settings.scope())) {
            listing.outOfScope++;
        } else if (opening
                && file.modifiedMs() < listing.startedMs - settings.initialAge().toMillis()) {
            listing.taken.add(key);
        } else if (!seen.contains(key, listing.startedMs)) {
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
