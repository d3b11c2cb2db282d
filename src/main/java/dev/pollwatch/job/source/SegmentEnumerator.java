package dev.pollwatch.job.source;

import dev.pollwatch.discovery.Discovery;
import dev.pollwatch.job.config.JobSettings;
import dev.pollwatch.job.run.RunRecord;
import dev.pollwatch.output.LedgerImport;
import dev.pollwatch.output.OutputFolder;
import dev.pollwatch.output.WriterLock;
import dev.pollwatch.segment.SegmentFile;
import dev.pollwatch.segment.SegmentSplit;
import dev.pollwatch.text.UsageException;
import dev.pollwatch.wire.WireWriter;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.SimpleCounter;
import org.apache.flink.metrics.groups.SplitEnumeratorMetricGroup;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Coordinates discovery and the readers. It also guards the output, because unlike {@code main()}
 * it runs once per attempt of the job, and knows whether it was restored.
 */
final class SegmentEnumerator implements SplitEnumerator<SegmentSourceSplit, EnumeratorState> {
    private static final Logger LOG = LoggerFactory.getLogger(SegmentEnumerator.class);

    /** With this much waiting, finding more would only swell the checkpoints. */
    private static final int PAUSE_LISTING_AT = 100_000;

    private static final long ANNOUNCE_EVERY_MS = 500;

    /** How long a JobManager that has lost its leadership may take to let go of the output. */
    private static final Duration HANDOVER = Duration.ofSeconds(30);

    private final SplitEnumeratorContext<SegmentSourceSplit> context;
    private final JobSettings settings;
    private final TimeRange range;
    private final Discovery discovery;
    private final SplitAssigner assigner;
    private final Set<Integer> waitingReaders = new LinkedHashSet<>();

    /** An event for a reader that has finished would fail the job. */
    private final Set<Integer> finishedReaders = new HashSet<>();

    private final RetryPolicy retries;
    private final Counter listingErrors = new SimpleCounter();
    private final CountDownLatch closed = new CountDownLatch(1);
    private volatile @Nullable WriterLock lock;
    private final LedgerImport earlierRows;
    private final Set<String> warned = new HashSet<>();
    private volatile boolean ready;
    private volatile boolean checkpointed;
    private volatile long listedMs = System.currentTimeMillis();
    private long watermarkMs = Long.MIN_VALUE;
    private long announcedAtMs;
    private boolean listing;
    private boolean awaitsRoom;

    SegmentEnumerator(
            SplitEnumeratorContext<SegmentSourceSplit> context,
            JobSettings settings,
            TimeRange range,
            Discovery discovery,
            SplitAssigner assigner) {
        this.context = context;
        this.settings = settings;
        this.range = range;
        this.discovery = discovery;
        this.retries = new RetryPolicy(settings.retryTimeout());
        this.assigner = assigner;
        this.earlierRows = new LedgerImport(settings.outputFolder());
    }

    @Override
    public void start() {
        SplitEnumeratorMetricGroup metrics = context.metricGroup();
        metrics.setUnassignedSplitsGauge(assigner::count);
        metrics.gauge("unassignedBytes", assigner::bytes);
        metrics.gauge("millisSinceListing", () -> System.currentTimeMillis() - listedMs);
        metrics.counter("numListingErrors", listingErrors);
    }

    private void listAfter(long pauseMs) {
        context.callAsync(() -> list(pauseMs), this::onListed);
    }

    /** Runs on the I/O thread. Returns null if no listing is needed now. */
    private Discovery.@Nullable Listing list(long pauseMs)
            throws IOException, InterruptedException {
        if (closed.await(pauseMs, TimeUnit.MILLISECONDS)) {
            return null;
        }
        // A restore from format 1 commits rows that the ledger lacks, before its first checkpoint.
        boolean allCommitted = checkpointed || !discovery.started();
        if (!ready || allCommitted) {
            claimOutput();
            earlierRows.catchUp();
            if (allCommitted) {
                earlierRows.finish();
            }
            ready = true;
        }
        boolean needless =
                settings.continuous() ? assigner.count() >= PAUSE_LISTING_AT : discovery.finished();
        return needless ? null : discovery.list(System.currentTimeMillis());
    }

    private void claimOutput() throws IOException, InterruptedException {
        if (settings.lockedByClient() || lock != null) {
            return;
        }
        OutputFolder out = settings.outputFolder();
        out.prepareForWriting();
        WriterLock acquired =
                WriterLock.acquire(out, discovery.started() ? HANDOVER : Duration.ZERO);
        try {
            if (discovery.started()) {
                RunRecord.resume(settings);
            } else {
                RunRecord.beginAfresh(settings);
            }
            lock = acquired;
        } finally {
            if (lock == null || closed.getCount() == 0) {
                acquired.close();
            }
        }
    }

    /** Runs on the coordinator thread, like everything below. */
    private void onListed(Discovery.@Nullable Listing listed, @Nullable Throwable error) {
        if (closed.getCount() == 0) {
            return;
        } else if (error instanceof UsageException) {
            throw new SuppressRestartsException(error);
        } else if (error != null) {
            listingErrors.inc();
            listAfter(retries.failed("listing the input", error));
            if (retries.justBegan()) {
                LOG.warn("Listing failed, and is being retried: {}", error.getMessage());
            }
            return;
        }
        retries.succeeded();
        requireLock();
        if (listed != null) {
            listedMs = System.currentTimeMillis();
            discovery.apply(listed).forEach(assigner::add);
            warn();
        }
        awaitsRoom = !settings.continuous() && !discovery.finished();
        assign();
        if (settings.continuous()) {
            listAfter(settings.discovery().interval().toMillis());
        }
    }

    /** Logs each warning once, even if a count in it changes. */
    private void warn() {
        for (String warning : discovery.warnings()) {
            if (warned.add(warning.replaceAll("\\d", ""))) {
                LOG.warn("{}", warning);
            }
        }
    }

    @Override
    public void handleSourceEvent(int reader, SourceEvent event) {
        discovery.readFailed(((ReadFailed) event).file(), System.currentTimeMillis());
    }

    @Override
    public void notifyCheckpointComplete(long checkpointId) {
        checkpointed = true;
    }

    @Override
    public void handleSplitRequest(int reader, @Nullable String host) {
        waitingReaders.add(reader);
        assign();
    }

    @Override
    public void addSplitsBack(List<SegmentSourceSplit> splits, int reader) {
        splits.forEach(this::takeBack);
        waitingReaders.remove(reader);

        // The readers have gone back to a checkpoint, and this has not.
        watermarkMs = Long.MIN_VALUE;
    }

    @Override
    public void addReader(int reader) {
        finishedReaders.remove(reader);
        // A restored reader hands in its splits, since a rescale gives them other owners.
        Objects.requireNonNull(context.registeredReaders().get(reader))
                .<SegmentSourceSplit>getReportedSplitsOnRegistration()
                .forEach(this::takeBack);
        // Listing begins here and not in start(). Once all readers have finished, Flink restores
        // with a new enumerator and no readers, which would be refused as a second run.
        if (!listing) {
            listing = true;
            listAfter(0);
        }
    }

    private void takeBack(SegmentSourceSplit split) {
        assigner.addBack(split.split());
        SegmentFile file = split.split().file();
        if (file != null && !file.isUnreadable()) {
            discovery.readAgain(file);
        }
    }

    private void assign() {
        // A reader that has yet to register may hold the earliest splits of any process.
        if (!ready
                || !discovery.started()
                || context.registeredReaders().size() < context.currentParallelism()) {
            return;
        }

        // One reader taking the last split is what tells the others that none is left.
        for (boolean served = true; served; ) {
            served = waitingReaders.removeIf(this::serve);
        }
        if (awaitsRoom && assigner.count() < Discovery.SLICE_FILES) {
            awaitsRoom = false;
            listAfter(0);
        }
        long nowMs = System.currentTimeMillis();
        if (nowMs >= announcedAtMs + ANNOUNCE_EVERY_MS) {
            announcedAtMs = nowMs;
            watermarkMs =
                    Math.max(
                            watermarkMs,
                            Math.min(
                                    Math.min(
                                            assigner.oldestMs(watermarkMs),
                                            discovery.plannedUntilMs()),
                                    listedMs - settings.discovery().lateness().toMillis()));
            context.registeredReaders().keySet().stream()
                    .filter(reader -> !finishedReaders.contains(reader))
                    .forEach(
                            reader ->
                                    context.sendEventToSourceReader(
                                            reader, new OldestPending(watermarkMs)));
        }
    }

    private void requireLock() {
        WriterLock held = lock;
        String whyLost = held == null ? null : held.whyLost();
        if (whyLost != null) {
            throw new SuppressRestartsException(new GaveUpException(whyLost, null));
        }
    }

    private boolean serve(int reader) {
        SegmentSplit split = assigner.next(reader);
        if (split != null) {
            context.assignSplit(new SegmentSourceSplit(split), reader);
        }
        boolean exhausted = split == null && discovery.finished() && assigner.hasNothingFor(reader);
        if (exhausted) {
            context.signalNoMoreSplits(reader);
            finishedReaders.add(reader);
        }
        return split != null || exhausted;
    }

    @Override
    public EnumeratorState snapshotState(long checkpointId) {
        requireLock();
        return new EnumeratorState(
                WireWriter.encode(discovery::write),
                assigner.saltedTimelines(),
                assigner.pending(),
                range);
    }

    @Override
    public void close() throws IOException {
        closed.countDown();
        Closeable held = lock;
        if (held != null) {
            held.close();
        }
    }
}
