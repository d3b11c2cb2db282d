package dev.pollwatch.trace;

import com.carrotsearch.hppc.LongHashSet;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/**
 * Gathers a trace's {@link AppEvents} in chunks as the scan passes them. Events that stray from their thread's order
 * have chunks of their own, so that most chunks need no sorting.
 */
final class AppEventBuffer {
    private static final int FIRST_CHUNK = 64;
    private static final int LARGEST_CHUNK = 4096;
    private static final int RATE_BY_DEFAULT = 512 << 10;
    private static final long HOUR_NS = TimeUnit.HOURS.toNanos(1);

    private final Scan scan;
    private final List<AppEvents> inOrderChunks = new ArrayList<>();
    private final List<AppEvents> backDatedChunks = new ArrayList<>();
    private AppEvents inOrder = new AppEvents(0);
    private AppEvents backDated = inOrder;
    private long detailBytes;

    AppEventBuffer(Scan scan) {
        this.scan = scan;
    }

    /** A chunk with room for an event that its thread logged as it happened. */
    AppEvents inOrder() {
        if (inOrder.size == inOrder.times.length) {
            inOrder = grow(inOrderChunks, inOrder);
        }
        return inOrder;
    }

    /** The same for any other event. The detail of an allocation or a dump is its stack's number. */
    AppEvents backDated() {
        if (backDated.size == backDated.times.length) {
            backDated = grow(backDatedChunks, backDated);
        }
        return backDated;
    }

    void chargeForDetail(int bytes) {
        scan.budget.charge(bytes);
        detailBytes += bytes;
    }

    /** Completes the events with what only the end of a trace tells: symbols and metadata. */
    OrderedAppEvents finish(List<StackTag> tags, Map<StackTag, List<String>> frames, AwaitedStacks awaited) {
        List<AppEvents> chunks = new ArrayList<>(inOrderChunks);
        chunks.addAll(backDatedChunks);
        long events = Math.max(1, chunks.stream().mapToLong(AppEvents::size).sum());
        chunks.replaceAll(this::plausibleAndSorted);
        List<OrderedAppEvents.StackUse> uses = new ArrayList<>();
        LongHashSet used = new LongHashSet();
        double rate = sampleRateBytes();
        for (AppEvents chunk : chunks.subList(inOrderChunks.size(), chunks.size())) {
            for (int row = 0; row < chunk.size; row++) {
                int kind = chunk.kind(row);
                long size = chunk.values[row];
                if ((kind == AppEvents.ALLOCATION || kind == AppEvents.FREE) && size > 0) {
                    // An allocation is sampled with the probability 1 - exp(-size / rate).
                    chunk.values[row] = Math.round(size / -Math.expm1(-size / rate));
                }
                if (chunk.details[row] instanceof Integer number) {
                    StackTag tag = tags.get(number);
                    chunk.details[row] = kind == AppEvents.ALLOCATION
                            ? tag
                            : awaited.of(tag, Objects.requireNonNull(frames.get(tag)));
                    if (used.add(((chunk.times[row] / HOUR_NS) << Integer.SIZE) | number)) {
                        uses.add(new OrderedAppEvents.StackUse(tag, chunk.times[row]));
                    }
                }
            }
        }
        chunks.removeIf(chunk -> chunk.size == 0);
        chunks.forEach(chunk -> chunk.bytesPerEvent += (int) (detailBytes / events));
        return new OrderedAppEvents(chunks, uses);
    }

    private AppEvents grow(List<AppEvents> chunks, AppEvents full) {
        int capacity = Math.max(FIRST_CHUNK, Math.min(LARGEST_CHUNK, 4 * full.size));
        scan.budget.charge((long) capacity * AppEvents.BYTES_PER_EVENT);
        chunks.add(new AppEvents(capacity));
        return chunks.get(chunks.size() - 1);
    }

    private AppEvents plausibleAndSorted(AppEvents chunk) {
        boolean sorted = true;
        for (int row = 1; row < chunk.size; row++) {
            sorted &= chunk.times[row - 1] <= chunk.times[row];
        }
        AppEvents ordered = sorted ? chunk : chunk.sorted();
        int from = ordered.countBefore(scan.earliestNs);
        int to = ordered.countBefore(scan.latestNs + 1);
        scan.facts.unreadableEvents += chunk.size - (to - from);
        return to - from == chunk.size ? ordered : ordered.copyRange(from, to);
    }

    private double sampleRateBytes() {
        String rate = scan.facts.metadata.getOrDefault("memory.sample_rate_bytes", "");
        return rate.matches("\\d{1,12}") ? Long.parseLong(rate) : RATE_BY_DEFAULT;
    }
}
