package dev.pollwatch.summary;

import dev.pollwatch.text.Human;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;

/**
 * What was read, what was lost and what could not be measured, as labelled lines for a terminal.
 */
public final class CoverageLines {
    private static final int LABEL_WIDTH = 14;

    private CoverageLines() {}

    public static List<String> of(Totals totals) {
        List<String> lines = new ArrayList<>();
        lines.add(
                line(
                        "Read",
                        Human.count(totals.processes(), "process")
                                + ", "
                                + Human.count(totals.events(), "event")
                                + "; segments: "
                                + list(totals.statuses())));
        totals.damage().forEach(damage -> lines.add(line("Damaged", damage)));
        if (totals.damaged() > totals.damage().size()) {
            lines.add(
                    line(
                            "Damaged",
                            "and "
                                    + Human.count(totals.damaged() - totals.damage().size())
                                    + " more"));
        }
        long polls = totals.polls();
        lines.add(
                line(
                        "Polls",
                        polls == 0
                                ? "no data"
                                : Human.count(polls)
                                        + ", "
                                        + Human.percent(
                                                (double) totals.measuredPolls(), (double) polls)
                                        + " with a measured scheduling delay"));
        for (BlindSpot spot : BlindSpot.in(totals)) {
            lines.add(line("Not measured", spot.what() + ":"));
            lines.add(line("", "  " + spot.remedy()));
        }
        if (!totals.anomalies().isEmpty()) {
            lines.add(line("Counted", list(totals.anomalies())));
        }
        return lines;
    }

    /** A line in the same layout. */
    public static String line(String label, String text) {
        return StringUtils.rightPad(label, LABEL_WIDTH) + Human.printable(text);
    }

    private static String list(Map<String, Long> counts) {
        return counts.entrySet().stream()
                .map(count -> Human.count(count.getValue()) + " " + count.getKey())
                .collect(Collectors.joining(", "));
    }
}
