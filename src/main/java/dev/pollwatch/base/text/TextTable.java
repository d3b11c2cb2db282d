package dev.pollwatch.base.text;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;

/** Columns for a terminal. Every cell is made printable. */
public final class TextTable {
    private final List<String> header;
    private final Set<Integer> rightAligned;
    private final int[] widths;
    private final List<List<String>> pending = new ArrayList<>();
    private boolean headerPrinted;

    /** Takes the titles, and the positions of the columns that hold numbers. */
    public TextTable(List<String> titles, Set<Integer> rightAligned) {
        this.rightAligned = rightAligned;
        this.widths = new int[titles.size()];
        this.header = measure(titles);
    }

    public void add(List<String> cells) {
        pending.add(measure(cells));
    }

    /** Prints the rows added since the last call, under the header if this is the first. */
    public void print(PrintWriter out) {
        if (!headerPrinted) {
            printRow(header, out);
            printRow(Arrays.stream(widths).mapToObj("-"::repeat).toList(), out);
            headerPrinted = true;
        }
        pending.forEach(row -> printRow(row, out));
        pending.clear();
    }

    private List<String> measure(List<String> cells) {
        List<String> printable = cells.stream().map(Human::printable).toList();
        for (int i = 0; i < widths.length; i++) {
            widths[i] = Math.max(widths[i], printable.get(i).length());
        }
        return printable;
    }

    private void printRow(List<String> cells, PrintWriter out) {
        StringJoiner line = new StringJoiner("  ");
        for (int i = 0; i < widths.length; i++) {
            String padding = " ".repeat(widths[i] - cells.get(i).length());
            line.add(rightAligned.contains(i) ? padding + cells.get(i) : cells.get(i) + padding);
        }
        out.print(line.toString().stripTrailing() + "\n");
    }
}
