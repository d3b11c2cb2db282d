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

    /** The name of each event in the current range that has one, so that decoding needs no pools. */
    final IntArrayList used = new IntArrayList();

    private final Map<String, Integer> numbers = new HashMap<>();
    private final Frames frames;
    private final MemoryBudget budget;
    private final int[] byPoolId = new int[CACHED_POOL_IDS];
    private final IntArrayList cachedIds = new IntArrayList();
    private int poolVersion;

    Names(Frames frames, MemoryBudget budget) {
        this.frames = frames;
        this.budget = budget;
    }

    /** The number of a pool id that was resolved since the pool last changed, or {@link #NONE}. */
    int cached(int poolId) {
        return poolId >= 0 && poolId < CACHED_POOL_IDS ? byPoolId[poolId] : NONE;
    }

    /** Must be called after any frame that may have changed what a pool id stands for. */
    void followPool() {
        if (poolVersion != frames.poolVersion) {
            poolVersion = frames.poolVersion;
            for (int i = 0; i < cachedIds.size(); i++) {
                byPoolId[cachedIds.get(i)] = NONE;
            }
            cachedIds.elementsCount = 0;
        }
    }

    /** The number of the text in a field. */
    int of(Field field) {
        if (!field.isSet()) {
            return NONE;
        }
        int poolId = field.isPooled() ? (int) field.value() : -1;
        int number = cached(poolId);
        if (number == NONE) {
            number = numbers.computeIfAbsent(frames.text(field), this::add);
            if (poolId >= 0 && poolId < CACHED_POOL_IDS) {
                byPoolId[poolId] = number;
                cachedIds.add(poolId);
            }
        }
        return number;
    }

    private int add(String text) {
        if (texts.size() == MAX_NAMES) {
            throw new TraceException(Damage.Kind.TOO_LARGE, "more than " + MAX_NAMES + " locations and names");
        }
        budget.charge(100 + 2L * text.length());
        texts.add(text);
        return texts.size() - 1;
    }
}
