package dev.pollwatch.ingest.load;

import dev.pollwatch.base.config.AttributeRules;
import dev.pollwatch.ingest.segment.Anomalies;
import dev.pollwatch.ingest.segment.Anomaly;
import dev.pollwatch.ingest.segment.Segment;
import dev.pollwatch.ingest.segment.SegmentClock;
import dev.pollwatch.ingest.segment.SegmentFate;
import dev.pollwatch.ingest.segment.SegmentFile;
import dev.pollwatch.ingest.segment.SegmentKey;
import dev.pollwatch.ingest.segment.SegmentSplit;
import dev.pollwatch.ingest.segment.SegmentStatus;
import dev.pollwatch.trace.Damage;
import dev.pollwatch.trace.FallbackTelemetry;
import dev.pollwatch.trace.ScanMemory;
import dev.pollwatch.trace.ScannedTrace;
import dev.pollwatch.trace.TraceFacts;
import dev.pollwatch.trace.TraceScanner;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Fetches, inflates and scans the segment of a split. Damage becomes a status, never an error. */
public final class SplitLoader implements Closeable {
    private final SegmentStore store;
    private final FallbackTelemetry telemetry;
    private final AttributeRules attributes;
    private final ScanMemory memory = new ScanMemory();

    private record Attempt(SegmentFile file, Gunzip.Plain plain, ScannedTrace trace) {

        @Nullable
        Damage damage() {
            return plain.explain(trace.facts().damage());
        }
    }

    public SplitLoader(long maxSegmentBytes, FallbackTelemetry telemetry, AttributeRules attributes) {
        this.attributes = attributes;
        this.store = new SegmentStore(maxSegmentBytes);
        this.telemetry = telemetry;
    }

    /**
     * Loads one split.
     *
     * @throws IOException if the file system failed in a way that may pass
     */
    public LoadedSplit load(SegmentSplit split) throws IOException {
        Segment segment = split.segment();
        SegmentFile file = split.file();
        if (segment == null) {
            return new LoadedSplit(split, null, null, () -> {});
        } else if (file == null) {
            return unread(split, segment, split.verdict(), split.note());
        }
        long storedEvents = split.earlier().events();
        Attempt read = readBest(file, storedEvents);
        if (read == null) {
            return unread(split, segment, SegmentStatus.MISSING, "it vanished after it was listed");
        }
        Damage damage = read.damage();
        TraceFacts facts = read.trace.facts();
        Segment found = segment.in(read.file);
        if (damage != null && facts.events() == 0) {
            store.recycle(read.plain.data());
            return unread(split, found, SegmentStatus.of(damage), damage.problem());
        } else if (storedEvents > 0 && facts.events() == 0) {
            store.recycle(read.plain.data());
            return unread(split, found, SegmentStatus.DUPLICATE, "all of its events were read before");
        } else if (found.sizeBytes() != file.sizeBytes() && !isSameSegment(segment, file, facts)) {
            // Stored under what its head said then, it would be read again under its true name.
            store.recycle(read.plain.data());
            return unread(split, segment, SegmentStatus.TRUNCATED, "it was still being written when it was listed");
        }
        SegmentClock clock = SegmentClock.of(facts, file.parseKey(), file.modifiedMs());
        Anomalies anomalies = new Anomalies();
        anomalies.add(Anomaly.EMPTY_STACKS, facts.emptyStacks());
        anomalies.add(
                Anomaly.UNSYMBOLIZED_SAMPLES,
                read.trace.samples().countOnCpu(stack -> !stack.calls().hasSymbols()));
        anomalies.add(
                Anomaly.SHALLOW_SAMPLES,
                read.trace.samples().countOnCpu(stack -> stack.calls().isShallow()));
        anomalies.add(Anomaly.UNREADABLE_EVENTS, facts.unreadableEvents());
        anomalies.add(Anomaly.DROPPED_MEMORY_EVENTS, facts.droppedMemoryEvents());
        anomalies.add(Anomaly.AMBIGUOUS_KEY, segment.ambiguousKey() ? 1 : 0);
        anomalies.add(Anomaly.NO_CLOCK_SYNC, clock.source() == SegmentClock.Source.SYNC ? 0 : 1);
        SegmentStatus status = damage == null ? split.verdict() : SegmentStatus.of(damage);
        SegmentFate.Content content = new SegmentFate.Content(
                read.plain.length(),
                facts.events(),
                facts.firstNs(),
                facts.lastNs(),
                facts.complete(),
                clock,
                facts.metadata(),
                attributes.listed(),
                facts.attributesLeftOut(),
                read.trace.samples().countOnCpu(stack -> true));
        boolean repeated = facts.events() == 0 && split.earlier().hasRow(status, found.sizeBytes());
        SegmentFate fate = new SegmentFate(
                found,
                status,
                damage == null ? remark(split, segment, clock) : damage.problem(),
                content,
                anomalies,
                split.seam(),
                repeated,
                storedEvents);
        return new LoadedSplit(split, fate, read.trace, () -> store.recycle(read.plain.data()));
    }

    /** A split whose file is reported, and not read. */
    public static LoadedSplit refuse(SegmentSplit split, SegmentStatus status, String problem) {
        return unread(split, Objects.requireNonNull(split.segment()), status, problem);
    }

    public boolean isStorageUp(SegmentFile failing, Witnesses witnesses) {
        return witnesses.isStorageUp(failing, store);
    }

    @Override
    public void close() throws IOException {
        store.close();
    }

    private static boolean isSameSegment(Segment listed, SegmentFile file, TraceFacts facts) {
        return facts.openedNs() == listed.openedNs()
                && (SegmentKey.identifying(facts.metadata()).isEmpty()
                        || file.parseKey().process(facts.metadata()).equals(listed.process()));
    }

    private static @Nullable String remark(SegmentSplit split, Segment segment, SegmentClock clock) {
        if (split.note() != null) {
            return split.note();
        } else if (segment.ambiguousKey()) {
            return "the key is ambiguous: its last folder is taken as part of the host, but could be a boot id";
        }
        return clock.source() == SegmentClock.Source.SYNC ? null : SegmentClock.NO_SYNC;
    }

    private static LoadedSplit unread(
            SegmentSplit split, Segment segment, SegmentStatus status, @Nullable String problem) {
        SegmentFate fate = new SegmentFate(
                segment,
                status,
                problem,
                null,
                new Anomalies(),
                false,
                split.earlier().hasRow(status, segment.sizeBytes()),
                split.earlier().events());
        return new LoadedSplit(split, fate, null, () -> {});
    }

    /**
     * The recorder writes a {@code .bin.gz} in place, with symbols, and then removes the {@code .bin}. So try the
     * first, then the second, and the first again in case it was finished since.
     */
    private @Nullable Attempt readBest(SegmentFile listed, long storedEvents) throws IOException {
        if (!listed.isLocal() || listed.damage() != null || !SegmentKey.isSegmentName(listed.key())) {
            return read(listed, storedEvents);
        }
        SegmentFile gzip = listed.isGzipByName() ? listed : listed.twin();
        Attempt first = read(gzip, storedEvents);
        if (first != null && first.damage() == null) {
            return first;
        }
        Attempt plain = read(gzip.equals(listed) ? listed.twin() : listed, storedEvents);
        if (plain != null) {
            return first == null
                            || plain.trace.facts().events()
                                    >= first.trace.facts().events()
                    ? plain
                    : first;
        }
        return first == null || hasChanged(first) ? read(gzip, storedEvents) : first;
    }

    private static boolean hasChanged(Attempt attempt) {
        return attempt.file.member() == null
                && new File(attempt.file.location()).length() != attempt.plain.storedBytes();
    }

    private @Nullable Attempt read(SegmentFile file, long storedEvents) throws IOException {
        Gunzip.Plain plain;
        try {
            plain = store.read(file, telemetry);
        } catch (IOException e) {
            if (SegmentStore.isGone(e)) {
                return null;
            }
            throw e;
        }
        if (file.member() != null && plain.damage() == null) {
            plain = new Gunzip.Plain(
                    plain.data(),
                    plain.length(),
                    plain.storedBytes(),
                    store.bundle(file.location()).damageOf(file.member()));
        }
        SegmentFile measured = plain.storedBytes() == 0
                ? file
                : new SegmentFile(
                        file.location(), file.member(), file.key(), plain.storedBytes(), file.modifiedMs(), null);
        return new Attempt(
                measured,
                plain,
                TraceScanner.scan(
                        plain.data(),
                        plain.length(),
                        store.maxSegmentBytes(),
                        telemetry,
                        memory,
                        attributes,
                        storedEvents));
    }
}
