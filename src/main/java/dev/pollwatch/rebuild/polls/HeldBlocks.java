package dev.pollwatch.rebuild.polls;

import dev.pollwatch.trace.TimedBlock;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Rows that wait for the frontier, kept in order. At equal times, earlier arrivals stay first. */
final class HeldBlocks<B extends TimedBlock<B>> {
    private static final int LARGEST_ROUND = 1 << 20;
    private static final int LARGEST_MERGED_BLOCK = 32_768;

    private final List<B> blocks = new ArrayList<>();
    private long rows;

    long rows() {
        return rows;
    }

    List<B> blocks() {
        return blocks;
    }

    long firstNs() {
        return blocks.isEmpty() ? Long.MAX_VALUE : blocks.get(0).firstNs();
    }

    long endOfFirstBlockNs() {
        return blocks.isEmpty() ? Long.MAX_VALUE : blocks.get(0).lastNs() + 1;
    }

    /** Merges in a sorted block. Only where it overlaps held rows is anything copied. */
    void add(B block) {
        rows += block.size();
        for (int from = 0; from < block.size(); ) {
            long timeNs = block.times()[from];
            int next = countStartingBy(timeNs);
            int to = next == blocks.size()
                    ? block.size()
                    : block.countBefore(blocks.get(next).firstNs());
            B piece = to - from == block.size() ? block : block.copyRange(from, to);
            if (next == 0 || blocks.get(next - 1).lastNs() <= timeNs) {
                blocks.add(next, piece);
            } else {
                replace(next - 1, blocks.get(next - 1).concat(piece).sorted());
            }
            from = to;
        }
    }

    /** Takes the first block, or as much of it as lies before a time and fits in a round. Null if nothing does. */
    @Nullable
    B takeBefore(long timeNs) {
        if (firstNs() >= timeNs) {
            return null;
        }
        B first = blocks.get(0);
        int count = Math.min(first.countBefore(timeNs), LARGEST_ROUND);
        rows -= count;
        if (count == first.size()) {
            return blocks.remove(0);
        }
        B taken = first.copyRange(0, count);
        blocks.set(0, first.copyRange(count, first.size()));
        first.recycle();
        return taken;
    }

    int countBefore(long timeNs) {
        int count = 0;
        for (int i = 0; i < blocks.size() && blocks.get(i).firstNs() < timeNs; i++) {
            count += blocks.get(i).countBefore(timeNs);
        }
        return count;
    }

    /** The number of blocks that begin at or before a time. */
    int countStartingBy(long timeNs) {
        int low = 0;
        int high = blocks.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (blocks.get(middle).firstNs() <= timeNs) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    private void replace(int position, B merged) {
        if (merged.size() <= LARGEST_MERGED_BLOCK) {
            blocks.set(position, merged);
        } else {
            blocks.set(position, merged.copyRange(0, merged.size() / 2));
            blocks.add(position + 1, merged.copyRange(merged.size() / 2, merged.size()));
        }
    }
}
