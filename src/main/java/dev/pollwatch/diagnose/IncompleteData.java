package dev.pollwatch.diagnose;

import dev.pollwatch.diagnose.Finding.Severity;
import dev.pollwatch.ingest.segment.Ending;
import dev.pollwatch.ingest.segment.Segment;
import dev.pollwatch.ingest.segment.SegmentFate;
import dev.pollwatch.ingest.segment.SegmentStatus;
import dev.pollwatch.summary.Example;
import dev.pollwatch.summary.Occurrences;
import java.util.Map;
import java.util.Objects;

/** Raises the findings about what a process's segments lack. */
final class IncompleteData {
    private IncompleteData() {}

    static void judge(SegmentFate fate, Ending ending, DetectorContext context) {
        if (fate.repeated()) {
            return;
        }
        Segment segment = fate.segment();
        String name =
                segment.key() != null ? "Segment " + segment.key() : "Segment " + segment.index();
        SegmentStatus status = fate.status();
        SegmentFate.Content content = fate.content();
        if (status.isDamage()) {
            raise(
                    fate,
                    Severity.WARNING,
                    status.toString(),
                    name
                            + " is "
                            + status
                            + " ("
                            + fate.problem()
                            + "), so polls are lacking there."
                            + remedy(fate),
                    context);
        } else if (status == SegmentStatus.MISSING) {
            raise(
                    fate,
                    Severity.WARNING,
                    "missing",
                    name
                            + " is missing ("
                            + fate.problem()
                            + "). Check the host's disk budget and upload errors; with triggered dumps, gaps are normal.",
                    context);
        } else if (status == SegmentStatus.LATE) {
            raise(
                    fate,
                    Severity.INFO,
                    "late",
                    name
                            + " came late and was read on its own, so polls across its edges are lacking. Raise pollwatch.lateness if uploads often lag.",
                    context);
        } else if (status == SegmentStatus.OK && fate.events() == 0) {
            raise(
                    fate,
                    Severity.INFO,
                    "empty",
                    name
                            + " holds no events. If that goes on, check that the host's runtime is attached to dial9 and that recording is on.",
                    context);
        } else if (content != null
                && Boolean.FALSE.equals(content.complete())
                && ending.atLeast(Ending.BREAK)) {
            raise(
                    fate,
                    Severity.INFO,
                    "undrained",
                    name
                            + " may have closed on size and nothing joins on to it, so a quiet thread's last events may be lacking. Raise dial9's segment size, or switch on its adaptive rotation.",
                    context);
        }
        if (fate.seam()) {
            raise(
                    fate,
                    Severity.INFO,
                    "seam",
                    name
                            + (fate.earlierEvents() > 0
                                    ? " was read in two parts"
                                    : " was read apart from the one before or after it")
                            + ", so the polls, delays and spans that cross that seam are lacking. One watch, or one backfill into a new folder, gives an unbroken timeline.",
                    context);
        }
    }

    private static String remedy(SegmentFate damaged) {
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
            SegmentFate fate,
            Severity severity,
            String cause,
            String message,
            DetectorContext context) {
        long startNs = fate.filedAtNs();
        SegmentFate.Content content = fate.content();
        Example example =
                new Example(
                        1,
                        startNs,
                        Objects.requireNonNullElse(fate.endWallNs(), startNs),
                        Example.NO_WORKER,
                        null,
                        0,
                        content == null ? null : content.clock().offsetNs());
        // A missing segment is filed where the next one opens, but the gap began earlier.
        long sinceNs =
                fate.status() == SegmentStatus.MISSING
                        ? Math.min(startNs, context.segments().lastEndWallNs())
                        : startNs;
        context.out()
                .accept(
                        new Finding(
                                fate.segment().process(),
                                Kind.INCOMPLETE_DATA,
                                severity,
                                context.settings().windowOf(startNs),
                                cause,
                                cause,
                                null,
                                null,
                                new Occurrences(1, 1, sinceNs, example.endNs(), example),
                                null,
                                Suspect.NONE,
                                fate.segment().key(),
                                Kind.INCOMPLETE_DATA.message(Map.of("what", message))));
    }
}
