package dev.pollwatch.trace;

import com.carrotsearch.hppc.IntArrayList;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A trace's spawn locations, runtime names and thread names, numbered across its batches. */
final class Names {
    /** The number of no name at all. */
    static final int NONE = 0;

    private static final int CACHED_POOL_IDS = 1 << 12;
    private static final int MAX_NAMES = 1 << 16;

    final List<String> texts = new ArrayList<>(List.of(""));

    /**
     * The name of each event in the current range that has one, so that decoding needs no pools.
     */
    final IntArrayList used = new IntArrayList();

    private final Map<String, Integer> numbers = new HashMap<>();
    private final Frames frames;
    private final Cursor in;
    private final MemoryBudget budget;
    private final int[] byPoolId = new int[CACHED_POOL_IDS];
    private final IntArrayList cachedIds = new IntArrayList();

    Names(Frames frames, Cursor in, MemoryBudget budget) {
        this.frames = frames;
        this.in = in;
        this.budget = budget;
    }

    /** The number of a pool id that was resolved since the pool last changed, or {@link #NONE}. */
    int cached(int poolId) {
        return poolId >= 0 && poolId < CACHED_POOL_IDS ? byPoolId[poolId] : NONE;
    }

    void poolChanged() {
        for (int i = 0; i < cachedIds.size(); i++) {
            byPoolId[cachedIds.get(i)] = NONE;
        }
        cachedIds.clear();
    }

    /** The number of the text in a slot of the event that was just read. */
    int of(EventReader reader, int slot) {
        if (!reader.has(slot)) {
            return NONE;
        }
        int poolId = reader.isPooled(slot) ? (int) reader.get(slot, 0) : -1;
        int number = cached(poolId);
        if (number == NONE) {
            number = numbers.computeIfAbsent(text(reader, slot), this::add);
            if (poolId >= 0 && poolId < CACHED_POOL_IDS) {
                byPoolId[poolId] = number;
                cachedIds.add(poolId);
            }
        }
        return number;
    }

    String text(EventReader reader, int slot) {
        int value = (int) reader.get(slot, 0);
        if (reader.isPooled(slot)) {
            return frames.pooledString(value);
        }
        Cursor inline = in.at(value);
        return inline.text(inline.u32());
    }

    private int add(String text) {
        if (texts.size() == MAX_NAMES) {
            throw new TraceException(
                    Damage.Kind.TOO_LARGE, "more than " + MAX_NAMES + " locations and names");
        }
        budget.charge(100 + 2L * text.length());
        texts.add(text);
        return texts.size() - 1;
    }
}
