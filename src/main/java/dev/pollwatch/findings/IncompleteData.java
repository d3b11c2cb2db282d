package dev.pollwatch.findings;

import dev.pollwatch.findings.Finding.Severity;
import dev.pollwatch.segment.Ending;
import dev.pollwatch.segment.Segment;
import dev.pollwatch.segment.SegmentReport;
import dev.pollwatch.segment.SegmentStatus;
import dev.pollwatch.stats.Example;
import dev.pollwatch.stats.Occurrences;
import java.util.Map;
import java.util.Objects;

/** Raises the findings about what a process's segments lack. */
final class IncompleteData {
    private IncompleteData() {}

    static void judge(SegmentReport report, Ending ending, DetectorContext context) {
        if (report.repeated()) {
            return;
        }
        Segment segment = report.segment();
        String name =
                segment.key() != null ? "Segment " + segment.key() : "Segment " + segment.index();
        SegmentStatus status = report.status();
        SegmentReport.Content content = report.content();
        if (status.isDamage()) {
            raise(
                    report,
                    Severity.WARNING,
                    status.toString(),
                    name
                            + " is "
                            + status
                            + " ("
                            + report.problem()
                            + "), so polls are lacking there."
                            + remedy(report),
                    context);
        } else if (status == SegmentStatus.MISSING) {
            raise(
                    report,
                    Severity.WARNING,
                    "missing",
                    name
                            + " is missing ("
                            + report.problem()
                            + "). Check the host's disk budget and upload errors; with triggered dumps, gaps are normal.",
                    context);
        } else if (status == SegmentStatus.LATE) {
            raise(
                    report,
                    Severity.INFO,
                    "late",
                    name
                            + " came late and was read on its own, so polls across its edges are lacking. Raise pollwatch.lateness if uploads often lag.",
                    context);
        } else if (status == SegmentStatus.OK && report.events() == 0) {
            raise(
                    report,
                    Severity.INFO,
                    "empty",
                    name
                            + " holds no events. If that goes on, check that the host's runtime is attached to dial9 and that recording is on.",
                    context);
        } else if (content != null
                && Boolean.FALSE.equals(content.complete())
                && ending.atLeast(Ending.BREAK)) {
            raise(
                    report,
                    Severity.INFO,
                    "undrained",
                    name
                            + " may have closed on size and nothing joins on to it, so a quiet thread's last events may be lacking. Raise dial9's segment size, or switch on its adaptive rotation.",
                    context);
        }
        if (report.seam()) {
            raise(
                    report,
                    Severity.INFO,
                    "seam",
                    name
                            + (report.earlierEvents() > 0
                                    ? " was read in two parts"
                                    : " was read apart from the one before or after it")
                            + ", so the polls, delays and spans that cross that seam are lacking. One watch, or one backfill into a new folder, gives an unbroken timeline.",
                    context);
        }
    }

    private static String remedy(SegmentReport damaged) {
        if (damaged.status() == SegmentStatus.UNREADABLE) {
            return " A watch tries it again for two days, and a backfill at its next run.";
        }
        // Only a change of size shows that a file which gave events has more.
        return !damaged.status().isCut()
                ? ""
                : damaged.status() == SegmentStatus.CORRUPT && damaged.events() > 0
                        ? " If there is a whole copy, backfill it into a new folder."
                        : " Put a whole copy in its place if there is one, and the rest is read.";
    }

    private static void raise(
            SegmentReport report,
            Severity severity,
            String cause,
            String message,
            DetectorContext context) {
        long startNs = report.filedAtNs();
        SegmentReport.Content content = report.content();
        Example example =
                new Example(
                        1,
                        startNs,
                        Objects.requireNonNullElse(report.endWallNs(), startNs),
                        Example.NO_WORKER,
                        null,
                        0,
                        content == null ? null : content.clock().offsetNs());
        // A missing segment is filed where the next one opens, but the gap began earlier.
        long sinceNs =
                report.status() == SegmentStatus.MISSING
                        ? Math.min(startNs, context.segments().lastEndWallNs())
                        : startNs;
        context.out()
                .accept(
                        new Finding(
                                report.segment().process(),
                                Kind.INCOMPLETE_DATA,
                                severity,
                                context.rules().windowOf(startNs),
                                cause,
                                cause,
                                null,
                                null,
                                new Occurrences(1, 1, sinceNs, example.endNs(), example),
                                null,
                                Suspect.NONE,
                                report.segment().key(),
                                Kind.INCOMPLETE_DATA.message(Map.of("what", message))));
    }
}
