package dev.pollwatch.rebuild.requests;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.rebuild.polls.PollFlags;
import java.util.Arrays;

/**
 * One task's latest polls, with running totals of its time: in a poll, ready, and waiting for something else. A span's
 * parts are the totals at its end less those at its start, so a poll costs the same however many spans are open.
 *
 * <p>Row 0 only says where the history begins, and what the totals were there.
 */
final class PollHistory {
    private static final int VERSION = 1;

    static final int NO_POLL = -1;
    static final long NEVER = Long.MAX_VALUE;

    // The columns of a row. Totals are those at the poll's end.
    private static final int START = 0;
    private static final int END = 1;
    private static final int DELAY = 2;
    private static final int FLAGS = 3;
    private static final int TOTAL_RUNNING = 4;
    private static final int TOTAL_DELAY = 5;
    private static final int TOTAL_WAITING = 6;
    private static final int COLUMNS = 7;

    private long[] cells = new long[4 * COLUMNS];
    private int rows = 1;

    /** The rows after these wait for an earlier poll, whose task moved on before it closed. */
    private int summed = 1;

    /** The start of the task's earliest poll that is still open. Set anew in each round. */
    long openSinceNs = NEVER;

    PollHistory(long knownFromNs) {
        cells[START] = knownFromNs;
        cells[END] = knownFromNs;
    }

    void add(long startNs, long endNs, long delayNs, int flags) {
        if (startNs <= startNs(summed - 1) && endNs <= endNs(summed - 1)) {
            return;
        }
        if ((rows + 1) * COLUMNS > cells.length) {
            cells = Arrays.copyOf(cells, 2 * cells.length);
        }
        int at = rows++ * COLUMNS;
        for (; at > summed * COLUMNS && cells[at - COLUMNS + START] > startNs; at -= COLUMNS) {
            System.arraycopy(cells, at - COLUMNS, cells, at, COLUMNS);
        }
        cells[at + START] = startNs;
        cells[at + END] = endNs;
        cells[at + DELAY] = delayNs;
        cells[at + FLAGS] = flags;
    }

    /** Works out the totals of the polls that no open one precedes. */
    void sum() {
        for (; summed < rows && startNs(summed) <= openSinceNs; summed++) {
            int at = summed * COLUMNS;
            long endNs = Math.max(cells[at + END], endNs(summed - 1));
            cells[at + END] = endNs;
            cells[at + TOTAL_RUNNING] = runningAt(summed, endNs);
            cells[at + TOTAL_DELAY] = delayAt(summed, endNs);
            cells[at + TOTAL_WAITING] = waitingAt(summed, endNs);
        }
    }

    /** The first poll that ends after a time, or {@link #NO_POLL}. */
    int firstEndingAfter(long timeNs) {
        int low = 1;
        int high = summed;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (endNs(middle) <= timeNs) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low == summed ? NO_POLL : low;
    }

    /** Whether a row, as {@link #firstEndingAfter} found it, is a poll that holds the time. */
    boolean holds(int row, long timeNs) {
        return row != NO_POLL && startNs(row) <= timeNs;
    }

    /** Whether what the task did at a time depends on a poll that has not closed. */
    boolean isPending(long timeNs) {
        return openSinceNs <= timeNs;
    }

    long startNs(int row) {
        return cells[row * COLUMNS + START];
    }

    long endNs(int row) {
        return cells[row * COLUMNS + END];
    }

    int flags(int row) {
        return (int) cells[row * COLUMNS + FLAGS];
    }

    long lastEndNs() {
        return endNs(rows - 1);
    }

    /** Takes the totals at a span's start, given the first poll that ends after it. */
    void begin(Span span, int row) {
        span.runningNs = -runningAt(row, span.startNs);
        span.delayNs = -delayAt(row, span.startNs);
        span.waitingNs = -waitingAt(row, span.startNs);
        if (holds(row, span.startNs)
                && PollFlags.hasDelay(flags(row))
                && PollFlags.has(flags(row), PollFlags.DELAY_PROVEN)) {
            span.startDelayNs = cells[row * COLUMNS + DELAY];
        }
    }

    /** Adds the totals at a span's end. A gap that no poll ends inside the span stays unknown. */
    void end(Span span) {
        int row = firstEndingAfter(span.endNs);
        if (holds(row, span.endNs)) {
            span.runningNs += runningAt(row, span.endNs);
            span.delayNs += delayAt(row, span.endNs);
            span.waitingNs += waitingAt(row, span.endNs);
        } else {
            int last = (row == NO_POLL ? summed : row) - 1;
            if (span.startNs >= endNs(last)) {
                leaveUnknown(span);
                return;
            }
            span.runningNs += cells[last * COLUMNS + TOTAL_RUNNING];
            span.delayNs += cells[last * COLUMNS + TOTAL_DELAY];
            span.waitingNs += cells[last * COLUMNS + TOTAL_WAITING];
        }
        // A close from behind a forced frontier can precede polls that are summed already.
        if (!span.startSettled || (span.runningNs | span.delayNs | span.waitingNs | span.unknownNs()) < 0) {
            leaveUnknown(span);
        }
    }

    /** Forgets all summed polls but the latest few. */
    void trim(int keptPolls) {
        int dropped = summed - 1 - keptPolls;
        if (dropped > 0) {
            rows -= dropped;
            summed -= dropped;
            System.arraycopy(cells, dropped * COLUMNS, cells, 0, rows * COLUMNS);
        }
    }

    private static void leaveUnknown(Span span) {
        span.runningNs = 0;
        span.delayNs = 0;
        span.waitingNs = 0;
    }

    // The totals at a time in a poll, or in the gap before it.

    private long runningAt(int row, long timeNs) {
        long insideNs = PollFlags.has(flags(row), PollFlags.END_PROVEN) ? Math.max(0, timeNs - gapEndNs(row)) : 0;
        return cells[(row - 1) * COLUMNS + TOTAL_RUNNING] + insideNs;
    }

    private long delayAt(int row, long timeNs) {
        return cells[(row - 1) * COLUMNS + TOTAL_DELAY] + partOfGap(row, readyNs(row), Math.min(timeNs, gapEndNs(row)));
    }

    private long waitingAt(int row, long timeNs) {
        return cells[(row - 1) * COLUMNS + TOTAL_WAITING]
                + partOfGap(row, endNs(row - 1), Math.min(timeNs, readyNs(row)));
    }

    private long partOfGap(int row, long fromNs, long toNs) {
        return PollFlags.hasProvenDelay(flags(row)) ? Math.max(0, toNs - fromNs) : 0;
    }

    private long gapEndNs(int row) {
        return Math.max(startNs(row), endNs(row - 1));
    }

    private long readyNs(int row) {
        return Math.max(startNs(row) - cells[row * COLUMNS + DELAY], endNs(row - 1));
    }

    void write(WireWriter out) {
        out.part(VERSION, fields -> fields.i64s(cells, 0, rows * COLUMNS).i32(summed));
    }

    void restore(WireReader in) {
        in.restorePart(PollHistory.class, VERSION, version -> {
            cells = in.i64s();
            rows = cells.length / COLUMNS;
            summed = in.i32();
        });
    }
}
