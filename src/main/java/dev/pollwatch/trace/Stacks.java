package dev.pollwatch.trace;

import com.carrotsearch.hppc.IntIntHashMap;
import com.carrotsearch.hppc.LongObjectHashMap;
import dev.pollwatch.trace.StackTags.Function;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Numbers a trace's distinct stacks. Symbols come last, so each stack is named once, at the end.
 */
final class Stacks {
    /** The number of a stack without frames. */
    static final int EMPTY = -1;

    private static final LongBuffer UNRESOLVED_STACK = LongBuffer.allocate(0);

    private final Frames frames;
    private final Cursor in;
    private final MemoryBudget budget;
    private final Map<LongBuffer, Integer> numbers = new LinkedHashMap<>();
    private final IntIntHashMap numbersByPosition = new IntIntHashMap();

    /** For each address its functions, the deepest inlined one first. */
    private final LongObjectHashMap<SortedMap<Long, Entry>> symbols = new LongObjectHashMap<>();

    private record Entry(String name, String file) {}

    Stacks(Frames frames, Cursor in, MemoryBudget budget) {
        this.frames = frames;
        this.in = in;
        this.budget = budget;
    }

    /** The number of the stack in a field that is set. */
    int numberOf(Field stack) {
        if (!stack.isPooled()) {
            return numberAt((int) stack.value());
        }
        int position = frames.stackPosition((int) stack.value());
        int slot = numbersByPosition.indexOf(position);
        if (numbersByPosition.indexExists(slot)) {
            return numbersByPosition.indexGet(slot);
        }
        int number = numberAt(position);
        numbersByPosition.indexInsert(slot, position, number);
        return number;
    }

    /** The number of the stack that stands in for one that is not known. */
    int unresolved() {
        return numberAt(-1);
    }

    void addSymbol(long address, long inlineDepth, String name, String file) {
        budget.charge(250L + name.length() + file.length());
        if (!symbols.containsKey(address)) {
            symbols.put(address, new TreeMap<>(Comparator.reverseOrder()));
        }
        symbols.get(address).putIfAbsent(inlineDepth, new Entry(name, file));
    }

    /** Returns the tags by number, and puts each one's frames in a map, leaf first. */
    List<StackTag> resolve(StackTags known, Map<StackTag, List<String>> stacks) {
        List<StackTag> tags = new ArrayList<>();
        LongObjectHashMap<Function[]> byAddress = new LongObjectHashMap<>();
        List<Function> stack = new ArrayList<>();
        for (LongBuffer addresses : numbers.keySet()) {
            stack.clear();
            for (long address : addresses.array()) {
                Function[] functions = byAddress.get(address);
                if (functions == null) {
                    functions = functionsAt(address, known);
                    byAddress.put(address, functions);
                }
                for (Function function : functions) {
                    budget.charge(8 + function.name.length() / 8);
                    stack.add(function);
                }
            }
            if (stack.isEmpty()) {
                stack.add(known.function(Frames.UNRESOLVED, ""));
            }
            StackTags.Named named = known.of(stack);
            stacks.put(named.tag(), named.frames());
            tags.add(named.tag());
        }
        return tags;
    }

    private Function[] functionsAt(long address, StackTags known) {
        SortedMap<Long, Entry> inlined = symbols.get(address);
        if (inlined == null) {
            budget.charge(250);
            return new Function[] {known.function("0x" + Long.toHexString(address), "")};
        }
        return inlined.values().stream()
                .map(entry -> known.function(entry.name, entry.file))
                .toArray(Function[]::new);
    }

    private int numberAt(int position) {
        if (position >= 0 && Cursor.intAt(in.data, position) == 0) {
            return EMPTY;
        }
        LongBuffer addresses =
                position < 0 ? UNRESOLVED_STACK : LongBuffer.wrap(in.at(position).addresses());
        return numbers.computeIfAbsent(
                addresses,
                unseen -> {
                    budget.charge(300 + 64L * addresses.capacity());
                    return numbers.size();
                });
    }
}
