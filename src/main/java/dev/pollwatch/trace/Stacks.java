package dev.pollwatch.trace;

import com.carrotsearch.hppc.IntIntHashMap;
import com.carrotsearch.hppc.LongObjectHashMap;
import dev.pollwatch.trace.StackTags.Function;
import dev.pollwatch.trace.StackTags.Site;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Numbers a trace's distinct stacks. Symbols come last, so each stack is named once, at the end. */
final class Stacks {
    /** The number of a stack without frames. */
    static final int EMPTY = -1;

    private final Frames frames;
    private final Cursor in;
    private final MemoryBudget budget;
    private final Map<Addresses, Integer> numbers = new LinkedHashMap<>();
    private final IntIntHashMap numbersByPosition = new IntIntHashMap();

    /** For each address its functions, the deepest inlined one first. */
    private final LongObjectHashMap<SortedMap<Long, Function>> symbols = new LongObjectHashMap<>();

    /** A stack where it lies in the trace, leaf first. */
    private record Addresses(byte[] data, int from, int to) {
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Addresses that && Arrays.equals(data, from, to, that.data, that.from, that.to);
        }

        @Override
        public int hashCode() {
            long hash = 0;
            for (int at = from; at < to; at += Long.BYTES) {
                hash = 31 * hash + Cursor.longAt(data, at);
            }
            return Long.hashCode(hash);
        }
    }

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
        symbols.get(address).putIfAbsent(inlineDepth, new Function(name, file));
    }

    /** Returns the tags by number, and puts each one's frames in a map, leaf first. */
    List<StackTag> resolve(StackTags known, Map<StackTag, List<String>> stacks) {
        List<StackTag> tags = new ArrayList<>();
        LongObjectHashMap<Site> byAddress = new LongObjectHashMap<>();
        for (Addresses addresses : numbers.keySet()) {
            Site[] stack = new Site[(addresses.to - addresses.from) / Long.BYTES];
            for (int i = 0; i < stack.length; i++) {
                long address = Cursor.longAt(in.data, addresses.from + i * Long.BYTES);
                stack[i] = byAddress.get(address);
                if (stack[i] == null) {
                    stack[i] = siteAt(address, known);
                    byAddress.put(address, stack[i]);
                }
                budget.charge(stack[i].bytesPerUse);
            }
            StackTags.Named named = stack.length == 0 ? known.of(known.site(Frames.UNRESOLVED)) : known.of(stack);
            stacks.put(named.tag(), named.frames());
            tags.add(named.tag());
        }
        return tags;
    }

    private Site siteAt(long address, StackTags known) {
        SortedMap<Long, Function> inlined = symbols.get(address);
        if (inlined == null) {
            budget.charge(250);
            return known.site("0x" + Long.toHexString(address));
        }
        return known.site(List.copyOf(inlined.values()));
    }

    private int numberAt(int position) {
        int depth = position < 0 ? 0 : Cursor.intAt(in.data, position);
        if (position >= 0 && depth == 0) {
            return EMPTY;
        }
        int from = position + Integer.BYTES;
        return numbers.computeIfAbsent(new Addresses(in.data, from, from + depth * Long.BYTES), unseen -> {
            budget.charge(300 + 64L * depth);
            return numbers.size();
        });
    }
}
