package dev.pollwatch.discovery;

import dev.pollwatch.load.Gunzip;
import dev.pollwatch.load.SegmentStore;
import dev.pollwatch.segment.Scope;
import dev.pollwatch.segment.Segment;
import dev.pollwatch.segment.SegmentClock;
import dev.pollwatch.segment.SegmentFile;
import dev.pollwatch.segment.SegmentKey;
import dev.pollwatch.trace.FallbackTelemetry;
import dev.pollwatch.trace.TraceFacts;
import dev.pollwatch.trace.TraceScanner;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads the heads of new files to learn whose they are, and holds them against the scope. */
final class Identifier {
    private static final int REMOTE_THREADS = 16;

    private final Scope scope;
    private final SegmentStore store;

    Identifier(Scope scope, SegmentStore store) {
        this.scope = scope;
        this.store = store;
    }

    /** Segments of other services and hosts are left out. */
    List<ListedSegment> identify(List<SegmentFile> listed) throws IOException {
        Set<String> names = listed.stream().map(Identifier::name).collect(Collectors.toSet());
        Predicate<SegmentFile> hasTwin =
                file -> file.isLocal() && names.contains(name(file.twin()));
        // The head of a .bin is whole even while its .bin.gz is being written.
        List<SegmentFile> files =
                listed.stream()
                        .filter(file -> !(file.isGzipByName() && hasTwin.test(file)))
                        .toList();
        List<TraceFacts> heads = heads(files);

        // A file too damaged to say whose it is belongs with the others of its series.
        Map<String, Map<String, String>> metadataBySeries = new HashMap<>();
        for (int i = 0; i < files.size(); i++) {
            if (!heads.get(i).metadata().isEmpty()) {
                metadataBySeries.put(files.get(i).parseKey().series(), heads.get(i).metadata());
            }
        }
        List<Segment> segments = new ArrayList<>();
        for (int i = 0; i < files.size(); i++) {
            Map<String, String> own = heads.get(i).metadata();
            Segment segment =
                    Segment.of(
                            files.get(i),
                            heads.get(i),
                            own.isEmpty()
                                    ? metadataBySeries.getOrDefault(
                                            files.get(i).parseKey().series(), own)
                                    : own);
            // The lost rest of a damaged bundle may have been anyone's.
            if (files.get(i).problem() != null
                    || (scope.hasService(segment.process().service())
                            && scope.hasHost(segment.process().host()))) {
                segments.add(segment);
            }
        }
        Map<List<Object>, Segment> byIndex = new HashMap<>();
        segments.forEach(
                segment -> byIndex.put(List.of(segment.process(), segment.index()), segment));
        List<ListedSegment> found = new ArrayList<>();
        for (Segment segment : segments) {
            SegmentFile file = Objects.requireNonNull(segment.file());
            Segment next =
                    segment.index() == SegmentKey.NONE
                            ? null
                            : byIndex.get(List.of(segment.process(), segment.index() + 1));
            found.add(
                    new ListedSegment(
                            segment, overlapsRange(segment, file, next), hasTwin.test(file)));
        }
        return found;
    }

    private boolean overlapsRange(Segment segment, SegmentFile file, @Nullable Segment next)
            throws IOException {
        if (segment.dated() && segment.openedWallNs() >= scope.fromNs()) {
            return segment.openedWallNs() < scope.toNs();
        } else if (segment.dated()
                && next != null
                && next.openedWallNs() >= segment.openedWallNs()) {
            return next.openedWallNs() > scope.fromNs();
        } else if (!scope.hasFrom() && !scope.hasTo()) {
            return true;
        }
        // Nothing but its own events can say when it ends.
        try {
            Gunzip.Plain plain = store.read(file, FallbackTelemetry.off());
            TraceFacts facts =
                    TraceScanner.facts(plain.data(), plain.length(), store.maxSegmentBytes());
            store.recycle(plain.data());
            long offsetNs = SegmentClock.of(facts, file.parseKey(), file.modifiedMs()).offsetNs();
            return facts.lastNs() == TraceFacts.NO_TIME
                    ? !segment.dated()
                    : facts.lastNs() + offsetNs >= scope.fromNs()
                            && facts.firstNs() + offsetNs < scope.toNs();
        } catch (IOException e) {
            if (SegmentStore.isGone(e)) {
                return true;
            }
            throw e;
        }
    }

    /** An object store answers slowly but in parallel. */
    private List<TraceFacts> heads(List<SegmentFile> files) throws IOException {
        ExecutorService pool = Executors.newFixedThreadPool(REMOTE_THREADS);
        try {
            List<Future<TraceFacts>> pending = new ArrayList<>();
            for (SegmentFile file : files) {
                pending.add(
                        file.isLocal() || file.member() != null
                                ? CompletableFuture.completedFuture(store.head(file))
                                : pool.submit(() -> store.head(file)));
            }
            List<TraceFacts> heads = new ArrayList<>();
            for (Future<TraceFacts> head : pending) {
                heads.add(head.get());
            }
            return heads;
        } catch (ExecutionException e) {
            throw e.getCause() instanceof IOException io ? io : new IOException(e.getCause());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        } finally {
            pool.shutdownNow();
        }
    }

    private static String name(SegmentFile file) {
        return file.location() + "/" + file.member();
    }
}
