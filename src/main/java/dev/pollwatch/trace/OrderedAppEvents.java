package dev.pollwatch.trace;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A scanned trace's {@link AppEvents}, a block at a time, in order of time and then of position. */
public final class OrderedAppEvents {
    private static final int NEW_CHUNKS_PER_BLOCK = 8;

    private final Deque<Chunk> waiting;
    private final List<Chunk> open = new ArrayList<>();
    private final List<StackUse> stackUses;
    private final TimeOrder order = new TimeOrder();
    private AppEvents unmerged = new AppEvents(0);

    /** A stack of an allocation or a task dump, with its first use in some hour. */
    public record StackUse(StackTag stack, long timeNs) {}

    /** Takes chunks that are sorted and not empty, in the order of the file. */
    OrderedAppEvents(List<AppEvents> chunks, List<StackUse> stackUses) {
        this.stackUses = stackUses;
        this.waiting = IntStream.range(0, chunks.size())
                .mapToObj(number -> new Chunk(number, chunks.get(number)))
                .sorted(Comparator.comparingLong(chunk -> chunk.events.firstNs()))
                .collect(Collectors.toCollection(ArrayDeque::new));
    }

    public List<StackUse> stackUses() {
        return stackUses;
    }

    /** The next block of those that come before a time, or null if none is left. */
    public @Nullable AppEvents nextBefore(long timeNs) {
        long horizonNs = timeNs;
        for (int opened = 1; !waiting.isEmpty() && waiting.element().events.firstNs() < horizonNs; opened++) {
            Chunk chunk = waiting.remove();
            open.add(chunk);
            if (opened == NEW_CHUNKS_PER_BLOCK) {
                horizonNs = chunk.events.firstNs() + 1;
            }
        }
        int total = 0;
        for (Chunk chunk : open) {
            chunk.end = chunk.events.countBefore(horizonNs);
            total += chunk.end - chunk.next;
        }
        if (total == 0) {
            return null;
        }
        if (unmerged.times.length < total) {
            unmerged = new AppEvents(total + total / 4);
        }
        unmerged.size = 0;
        open.sort(Comparator.comparingInt(chunk -> chunk.number));
        for (Chunk chunk : open) {
            unmerged.append(chunk.events, chunk.next, chunk.end);
            chunk.next = chunk.end;
        }
        open.removeIf(chunk -> chunk.next == chunk.events.size);
        return unmerged.gather(order.of(unmerged.times, total), 0, total);
    }

    private static final class Chunk {
        final int number;
        final AppEvents events;
        int next;
        int end;

        Chunk(int number, AppEvents events) {
            this.number = number;
            this.events = events;
        }
    }
}
