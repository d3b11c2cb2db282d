package dev.pollwatch.ingest.discovery;

import dev.pollwatch.base.io.Locations;
import dev.pollwatch.base.text.UsageException;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.ingest.discovery.HistoryWalk.Position;
import dev.pollwatch.ingest.ledger.Ledger;
import dev.pollwatch.ingest.ledger.Neighbours;
import dev.pollwatch.ingest.ledger.PageCache;
import dev.pollwatch.ingest.load.SegmentStore;
import dev.pollwatch.ingest.load.Witnesses;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.ingest.segment.Segment;
import dev.pollwatch.ingest.segment.SegmentFile;
import dev.pollwatch.ingest.segment.SegmentSplit;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.flink.core.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * Follows the inputs, and says what to read next: for a watch what is new, and for a backfill the next slice of
 * history.
 *
 * <p>{@link #list} does the slow I/O and changes nothing that is stored. {@link #apply} takes its result into state.
 * They may run on different threads, but take turns, so a snapshot between them loses nothing: the next listing finds
 * the same files.
 */
public final class Discovery {
    /** The small files that a backfill plans at a time. */
    public static final int SLICE_FILES = 2_000;

    /** A process's next segment releases the end of its last, which may have been filed this much earlier. */
    private static final long KEYS_LAG_MS = Duration.ofMinutes(15).toMillis();

    private static final int VERSION = 3;
    private static final String DOUBLE_SLASH =
            "If there are some, DIAL9_S3_PREFIX may end in a slash: keys with '//' cannot be listed.";

    private final DiscoverySettings settings;
    private final int sliceFiles;
    private final Horizon horizon;
    private final PageCache ledgerPages;
    private final List<Lister> inputs;
    private final Witnesses witnesses = new Witnesses();
    private final NewFiles newFiles;
    private FailedReads failedReads = new FailedReads();
    private final Planner planner;

    /** Files that may be one that is being read, by name. The ledger will tell. */
    private final Map<String, ListedSegment> undecided = new HashMap<>();

    private @Nullable HistoryWalk history;
    private long checkpointMs = Long.MIN_VALUE;
    private Position position = Position.START;
    private boolean started;
    private boolean sawFiles;
    private long inScope;

    /** What one listing found. */
    public static final class Listing {
        private final long startedMs;
        private final List<ListedSegment> found;
        private final Known known;
        private NewFiles.@Nullable Scan scan;
        private List<SegmentFile> due = List.of();
        private List<ListedSegment> retried = List.of();
        private long checkpointMs;
        private Position reached = Position.START;

        private Listing(long startedMs, List<ListedSegment> found, Known known) {
            this.startedMs = startedMs;
            this.found = found;
            this.known = known;
        }
    }

    public Discovery(DiscoverySettings settings, Ledger.Source ledger) {
        this(settings, Horizon.ALL, ledger);
    }

    public Discovery(DiscoverySettings settings, Horizon horizon, Ledger.Source ledger) {
        this(settings, horizon, ledger, settings.continuous() ? NewFiles.MOST_FILES : SLICE_FILES);
    }

    Discovery(DiscoverySettings settings, Horizon horizon, Ledger.Source ledger, int sliceFiles) {
        this.settings = settings;
        this.horizon = horizon;
        this.sliceFiles = sliceFiles;
        this.ledgerPages = new PageCache(ledger);
        this.inputs = listers(settings);
        this.newFiles = new NewFiles(settings, horizon, inputs, witnesses, ledgerPages, sliceFiles);
        this.planner = new Planner(settings);
    }

    /** Every split of inputs that are not continuous, for a command that runs no job. */
    public static List<SegmentSplit> planAll(DiscoverySettings settings) {
        return new Discovery(settings, Horizon.ALL, Ledger.Source.EMPTY, Integer.MAX_VALUE).planOrRefuse();
    }

    /** The number and sizes of the files that their keys do not rule out. It reads none of them. */
    public static LongSummaryStatistics measure(DiscoverySettings settings) throws IOException {
        LongSummaryStatistics sizes = new LongSummaryStatistics();
        HistoryWalk walk = new HistoryWalk(listers(settings), Position.START);
        try (SegmentStore store = new SegmentStore(settings.maxSegmentBytes())) {
            while (!walk.reached().equals(Position.END)) {
                walk.next(SLICE_FILES, store).forEach(file -> sizes.accept(file.sizeBytes()));
            }
        }
        return sizes;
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

    /** Whether a listing has been applied. */
    public boolean started() {
        return started;
    }

    /** Whether a backfill has planned its last split. */
    public boolean finished() {
        return !settings.continuous() && position.equals(Position.END);
    }

    /** A time before which a backfill expects to plan no more segments, though it may yet end a process. */
    public long plannedUntilMs() {
        return settings.continuous() || finished() ? Long.MAX_VALUE : position.seconds() * 1000 - KEYS_LAG_MS;
    }

    /** A time before which it has planned all that the inputs held. */
    public long listedUntilMs() {
        return settings.continuous()
                ? newFiles.listedMs()
                : finished() ? Long.MAX_VALUE : position.seconds() * 1000 - Planner.QUIET_HISTORY_MS;
    }

    /** Whether it is a backfill that was restored from a watch, and has yet to end that. */
    public boolean inheritsWatch() {
        return !settings.continuous() && started && position.equals(Position.START);
    }

    /** The segments in scope that it has found, whether or not an earlier run has read them. */
    public long segmentsInScope() {
        return inScope;
    }

    /**
     * The first splits of a backfill, or none if all was read before.
     *
     * @throws UsageException if an input is unreadable, or has no segments
     */
    public List<SegmentSplit> planOrRefuse() {
        List<SegmentSplit> splits = List.of();
        try {
            while (splits.isEmpty() && !finished()) {
                splits = apply(list(System.currentTimeMillis(), Long.MIN_VALUE));
            }
        } catch (IOException e) {
            throw new UsageException(String.valueOf(e.getMessage()));
        }
        if (inScope == 0) {
            throw new UsageException(whyEmpty());
        }
        return splits;
    }

    /** What the user should know about the inputs, as far as they have been listed. */
    public List<String> warnings() {
        List<String> warnings = new ArrayList<>();
        if (settings.continuous() && started && !sawFiles) {
            warnings.add(whyEmpty());
        }
        for (Lister input : inputs) {
            if (!input.listsFlat()) {
                warnings.add(input.root()
                        + ": its file system cannot list a prefix at once, so each segment costs several requests."
                        + " Those built on Hadoop can, such as flink-s3-fs-hadoop.");
            }
        }
        return warnings;
    }

    /**
     * Lists once.
     *
     * @param lastCheckpointMs when a checkpoint last completed, with which the ledger changes
     */
    public Listing list(long nowMs, long lastCheckpointMs) throws IOException {
        if (lastCheckpointMs != checkpointMs) {
            ledgerPages.clear();
        }
        try (SegmentStore store = new SegmentStore(settings.maxSegmentBytes())) {
            Identifier identifier = new Identifier(settings.scope(), store, witnesses);
            Listing listing = settings.continuous()
                    ? listNew(nowMs, lastCheckpointMs != checkpointMs, store, identifier)
                    : listSlice(nowMs, store, identifier);
            listing.checkpointMs = lastCheckpointMs;
            return listing;
        }
    }

    private Listing listNew(long nowMs, boolean ledgerChanged, SegmentStore store, Identifier identifier)
            throws IOException {
        inputs.forEach(input -> input.unrelated.set(0));
        NewFiles.Scan scan = newFiles.scan(nowMs, store);
        sawFiles |= scan.listed > 0;
        List<SegmentFile> due = dueAgain(nowMs);
        List<ListedSegment> retried = identifier.identify(due);
        Map<String, ListedSegment> byName = new HashMap<>(ledgerChanged ? undecided : Map.of());
        Stream.concat(retried.stream(), identifier.identify(scan.fresh).stream())
                .forEach(one -> byName.put(one.file().name(), one));
        List<ListedSegment> found = List.copyOf(byName.values());
        Listing listing = new Listing(nowMs, found, knownAbout(found, scan.whole, nowMs));
        listing.scan = scan;
        listing.due = due;
        listing.retried = retried;
        return listing;
    }

    private Listing listSlice(long nowMs, SegmentStore store, Identifier identifier) throws IOException {
        HistoryWalk walk = history != null ? history : new HistoryWalk(inputs, position);
        history = null;
        List<SegmentFile> files = walk.next(sliceFiles, store);
        sawFiles |= !files.isEmpty();
        List<ListedSegment> found = identifier.identify(files);
        Listing listing =
                new Listing(nowMs, found, knownAbout(found, walk.reached().equals(Position.END), nowMs));
        listing.reached = walk.reached();
        history = walk;
        return listing;
    }

    /** The splits that follow from a listing, and from the time that has passed. */
    public synchronized List<SegmentSplit> apply(Listing listing) {
        started = true;
        checkpointMs = listing.checkpointMs;
        inScope += listing.found.stream().filter(ListedSegment::wanted).count();
        if (listing.scan == null) {
            boolean anyLoose = position.seconds() == 0;
            position = listing.reached;
            return finished()
                    ? planner.planLast(listing.found, listing.known)
                    : planner.planSlice(listing.found, listing.known, position.seconds() * 1000, anyLoose);
        }

        // A file that now opens may be out of scope, and is then not among the retried.
        listing.due.forEach(failedReads::suspend);
        for (ListedSegment again : listing.retried) {
            if (!again.file().isUnreadable()) {
                planner.inHand.remove(again.segment(), listing.known.ledger().earlier(again.segment()));
            }
        }
        Set<ListedSegment> retried = Set.copyOf(listing.retried);
        List<ListedSegment> found = new ArrayList<>();
        for (ListedSegment one : listing.found) {
            SegmentFile file = one.file();
            undecided.remove(file.name());
            failedReads.suspend(file);
            if (file.isUnreadable() && file.sizeBytes() > 0) {
                failedReads.failed(file, listing.startedMs);
            }
            if (!file.isUnreadable() || !retried.contains(one)) {
                found.add(one);
            }
        }
        failedReads.forgetOld(listing.startedMs);
        List<SegmentSplit> splits = planner.planNew(
                found,
                listing.known,
                listing.startedMs,
                newFiles.isCatchingUp(),
                one -> undecided.put(one.file().name(), one));
        newFiles.accept(listing.scan);
        planner.inHand.forgetCommittedBy(checkpointMs);
        return splits;
    }

    /**
     * Ends the timelines of the watch that a backfill was restored from.
     *
     * @param pending all of its splits that the ledger does not show
     */
    public synchronized List<SegmentSplit> endWatch(List<SegmentSplit> pending, long nowMs) {
        List<SegmentSplit> endings = planner.endAll();
        pending.forEach(split -> planner.inHand.add(split, nowMs));
        failedReads = new FailedReads();
        return endings;
    }

    /** Notes that a split has yet to be read, so that its file is not planned a second time. */
    public synchronized void stillWaits(SegmentSplit split, long nowMs) {
        if (settings.continuous()) {
            planner.inHand.add(split, nowMs);
        }
    }

    /** Whether the ledger shows a segment that this state has yet to read. */
    public boolean isBehindLedger(List<SegmentSplit> pending) throws IOException {
        List<Segment> unread = pending.stream()
                .filter(split -> split.file() != null)
                .map(SegmentSplit::segment)
                .toList();
        List<Segment> expected;
        synchronized (this) {
            expected = position.equals(Position.START) ? planner.expected() : List.of();
        }
        Ledger ledger =
                Ledger.about(Stream.concat(unread.stream(), expected.stream()).toList(), ledgerPages);
        return unread.stream().anyMatch(ledger::wasRead)
                || expected.stream().anyMatch(next -> ledger.hasIndex(next, next.index()));
    }

    /** A reader could not read a file whose head was fine. A watch tries it again later. */
    public synchronized void readFailed(SegmentFile file, long nowMs) {
        if (settings.continuous()) {
            failedReads.failed(file, nowMs);
        }
    }

    /** Cancels the retries of a file that a restored reader is about to read anyway. */
    public synchronized void readAgain(SegmentFile file) {
        failedReads.suspend(file);
    }

    public synchronized void write(WireWriter out) {
        out.part(VERSION, fields -> {
            newFiles.write(fields.flag(started));
            planner.write(fields);
            fields.value(position);
            failedReads.write(fields);
        });
    }

    public synchronized void restore(WireReader in) {
        in.restorePart(Discovery.class, VERSION, version -> {
            started = in.flag();
            if (version >= 3) {
                newFiles.restore(in);
            } else {
                NewFiles.skipSeenFiles(in);
            }
            planner.restore(in);
            if (version >= 2) {
                position = in.value(Position.class);
                failedReads.restore(in);
            } else if (started && !settings.continuous()) {
                position = Position.END;
            }
        });
    }

    private static List<Lister> listers(DiscoverySettings settings) {
        return settings.inputs().stream()
                .map(input -> new Lister(input, settings.scope()))
                .toList();
    }

    private synchronized List<SegmentFile> dueAgain(long nowMs) {
        return failedReads.due(nowMs);
    }

    /**
     * Reads the ledger around a listing's segments.
     *
     * @param whole whether nothing later is left to list
     */
    private Known knownAbout(List<ListedSegment> found, boolean whole, long nowMs) throws IOException {
        List<Segment> segments = found.stream().map(ListedSegment::segment).toList();
        List<Segment> near = new ArrayList<>(segments);
        synchronized (this) {
            near.addAll(planner.heldBeside(segments));
        }
        Ledger ledger = Ledger.about(near, ledgerPages);
        List<Segment> beginning;
        List<Segment> ending;
        synchronized (this) {
            beginning = planner.beginning(segments, ledger, newFiles.isCatchingUp());
            ending = !whole
                    ? List.of()
                    : settings.continuous()
                            ? beginning
                            : Stream.concat(segments.stream(), planner.highest().stream())
                                    .toList();
        }
        Scope scope = settings.scope();
        long fromNs = Math.max(scope.listedFromNs(), TimeUnit.MILLISECONDS.toNanos(horizon.sinceMs()));
        return new Known(
                ledger,
                planner.inHand,
                Neighbours.BEFORE.of(beginning, fromNs, nowMs, ledgerPages),
                Neighbours.AFTER.of(ending, scope.listedToNs(), nowMs, ledgerPages));
    }

    private String whyEmpty() {
        long unrelated =
                inputs.stream().mapToLong(input -> input.unrelated.get()).sum();
        String why;
        if (sawFiles || inputs.stream().anyMatch(input -> input.outOfScope.get() > 0)) {
            why = "no segment matches --service, --host, --from and --to";
        } else {
            why = unrelated == 0
                    ? "no files there"
                    : "none of the " + unrelated + " files there is a finished segment (*.bin or *.bin.gz)";
            why += inputs.stream().allMatch(Lister::isLocal) ? "" : ". " + DOUBLE_SLASH;
        }
        return String.join(", ", settings.inputs()) + ": " + why;
    }
}
