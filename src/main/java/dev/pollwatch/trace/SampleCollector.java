package dev.pollwatch.trace;

import com.carrotsearch.hppc.IntArrayList;
import com.carrotsearch.hppc.IntIntHashMap;
import com.carrotsearch.hppc.LongArrayList;
import com.carrotsearch.hppc.LongObjectHashMap;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** Gathers a trace's samples and symbols. Symbols come last, so stacks are named at the end. */
final class SampleCollector {
    private static final int NOT_A_WORKER_FROM = 254;
    private static final int NOT_A_WORKER_TO = 255;
    private static final int EMPTY = -1;
    private static final int COLUMNS = 5;
    private static final LongBuffer UNRESOLVED_STACK = LongBuffer.allocate(0);

    private final Frames frames;
    private final Names names;
    private final Cursor in;
    private final MemoryBudget budget;
    private final LongArrayList times = new LongArrayList();
    private final IntArrayList fields = new IntArrayList();
    private final Map<LongBuffer, Integer> stackNumbers = new LinkedHashMap<>();
    private final IntIntHashMap numbersByPosition = new IntIntHashMap();
    private final LongObjectHashMap<SortedMap<Long, String>> symbols = new LongObjectHashMap<>();

    long emptyStacks;

    SampleCollector(Frames frames, Names names, Cursor in, MemoryBudget budget) {
        this.frames = frames;
        this.names = names;
        this.in = in;
        this.budget = budget;
    }

    void addSample(EventReader sample, long time) {
        int stack = stackNumber(sample);
        if (stack == EMPTY) {
            emptyStacks++;
            return;
        }
        budget.charge(4L * Samples.BYTES_PER_SAMPLE);
        int threadName = names.of(sample, 4);
        long hint = sample.get(2, NOT_A_WORKER_TO);
        boolean onWorker =
                hint >>> EventBlock.WORKER_BITS == 0
                        && hint != NOT_A_WORKER_FROM
                        && hint != NOT_A_WORKER_TO;
        times.add(time);
        fields.add((int) sample.get(1, 0), onWorker ? (int) hint : Samples.NO_WORKER);
        fields.add(sample.get(3, 0) == 0 ? 1 : 0, stack);
        fields.add(threadName);
    }

    void addSymbol(EventReader symbol) {
        String name = names.text(symbol, 1);
        budget.charge(200 + name.length());
        long address = symbol.get(0, 0);
        if (!symbols.containsKey(address)) {
            symbols.put(address, new TreeMap<>(Comparator.reverseOrder()));
        }
        symbols.get(address).putIfAbsent(symbol.get(2, 0), name);
    }

    /** Returns the samples in order of time, and puts the frames of their stacks in a map. */
    Samples finish(StackTags known, Map<StackTag, List<String>> stacks) {
        List<StackTag> tags = new ArrayList<>();
        for (LongBuffer addresses : stackNumbers.keySet()) {
            List<String> stack = frameNames(addresses.array());
            StackTag tag = known.of(stack);
            stacks.put(tag, stack);
            tags.add(tag);
        }
        Samples samples = new Samples(times.size());
        int[] order = new TimeOrder().of(times.buffer, times.size());
        for (int i = 0; i < times.size(); i++) {
            int at = order[i] * COLUMNS;
            int name = fields.get(at + 4);
            samples.add(
                    times.get(order[i]),
                    fields.get(at),
                    fields.get(at + 1),
                    fields.get(at + 2) == 1,
                    tags.get(fields.get(at + 3)),
                    name == Names.NONE ? null : names.texts.get(name));
        }
        return samples;
    }

    /** Leaf first, and for each address its deepest inlined function first. */
    private List<String> frameNames(long[] addresses) {
        List<String> stack = new ArrayList<>();
        for (long address : addresses) {
            SortedMap<Long, String> inlined = symbols.get(address);
            if (inlined == null) {
                stack.add("0x" + Long.toHexString(address));
            } else {
                for (String name : inlined.values()) {
                    budget.charge(8 + name.length() / 8);
                    stack.add(name);
                }
            }
        }
        return stack.isEmpty() ? List.of(Frames.UNRESOLVED) : stack;
    }

    private int stackNumber(EventReader sample) {
        int value = (int) sample.get(0, 0);
        if (!sample.isPooled(0)) {
            return stackNumberAt(value);
        }
        int position = frames.stackPosition(value);
        if (!numbersByPosition.containsKey(position)) {
            numbersByPosition.put(position, stackNumberAt(position));
        }
        return numbersByPosition.get(position);
    }

    private int stackNumberAt(int position) {
        if (position >= 0 && Cursor.intAt(in.data, position) == 0) {
            return EMPTY;
        }
        LongBuffer addresses =
                position < 0 ? UNRESOLVED_STACK : LongBuffer.wrap(in.at(position).addresses());
        return stackNumbers.computeIfAbsent(
                addresses,
                unseen -> {
                    budget.charge(300 + 64L * addresses.capacity());
                    return stackNumbers.size();
                });
    }
}
