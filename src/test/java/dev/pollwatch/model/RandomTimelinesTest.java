package dev.pollwatch.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.base.config.HoldLimits;
import dev.pollwatch.base.config.Settings;
import dev.pollwatch.ingest.segment.Anomaly;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.ingest.segment.SegmentSplit;
import dev.pollwatch.store.table.FindingRow;
import dev.pollwatch.store.table.Row;
import dev.pollwatch.store.table.Rows;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.Results;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tag;
import net.jqwik.api.constraints.IntRange;

/** However a timeline is cut up and listed, the stages give the rows of the {@link Model}. */
@Tag("slow")
class RandomTimelinesTest {
    private static final HoldLimits NEVER_FORCED = new HoldLimits(Long.MAX_VALUE / 2, Long.MAX_VALUE / 2);

    @Property(tries = 400, seed = "1")
    void anyCutGivesTheModelsRows(@ForAll long seed, @ForAll @IntRange(min = 1, max = 600) int events)
            throws IOException {
        Random random = new Random(seed);
        List<Recording.Part> parts = record(random, events);
        assertMatchesModel(read(new LocalRun(Settings.DEFAULT, NEVER_FORCED), parts, random), parts);
    }

    @Property(tries = 4, seed = "2", shrinking = ShrinkingMode.OFF)
    void soDoTimelinesOfManyBlocks(@ForAll long seed) throws IOException {
        Random random = new Random(seed);
        List<Recording.Part> parts = record(random, 40_000);
        assertMatchesModel(read(new RestoringRun(Settings.DEFAULT, NEVER_FORCED), parts, random), parts);
    }

    @Property(tries = 300, seed = "3")
    void nothingJoinsAcrossLostSegments(@ForAll long seed, @ForAll @IntRange(min = 1, max = 600) int events)
            throws IOException {
        Random random = new Random(seed);
        List<Recording.Part> parts = loseSome(record(random, events), random);
        assertMatchesModel(read(new LocalRun(Settings.DEFAULT, NEVER_FORCED), parts, random), parts);
    }

    @Property(tries = 150, seed = "4")
    void stateThatWasWrittenAndRestoredGivesTheSameTables(
            @ForAll long seed, @ForAll @IntRange(min = 1, max = 600) int events, @ForAll boolean forced)
            throws IOException {
        Random random = new Random(seed);
        List<Recording.Part> parts = loseSome(record(random, events), random);
        HoldLimits limits = forced ? new HoldLimits(1_000_000_000L, 2_000) : NEVER_FORCED;

        LocalRun kept = read(new LocalRun(Settings.DEFAULT, limits), parts, new Random(seed));
        LocalRun restored = read(new RestoringRun(Settings.DEFAULT, limits), parts, new Random(seed));

        assertSameRows(restored.polls, kept.polls);
        assertSameRows(restored.samples, kept.samples);
        assertSameRows(otherTables(restored), otherTables(kept));
        if (!forced) {
            assertMatchesModel(restored, parts);
        }
    }

    @Property(tries = 300, seed = "5")
    void aForcedFrontierLosesNoSampleAndMakesNoTimeNegative(
            @ForAll long seed,
            @ForAll @IntRange(min = 1, max = 600) int events,
            @ForAll @IntRange(max = 5) int heldSeconds)
            throws IOException {
        Random random = new Random(seed);
        List<Recording.Part> parts = record(random, events);
        HoldLimits limits = new HoldLimits(heldSeconds * 1_000_000_000L, 1 + random.nextInt(20_000));

        LocalRun run = read(new LocalRun(Settings.DEFAULT, limits), parts, random);

        long starts = parts.stream()
                .flatMap(part -> part.events().stream())
                .filter(event -> event.kind() == Event.Kind.START)
                .count();
        assertThat(run.polls.size() + Results.count(run, Anomaly.UNFINISHED_POLLS))
                .isEqualTo(starts);
        assertThat(run.samples).hasSameSizeAs(Model.of(parts).samples());
        assertThat(run.polls)
                .allMatch(poll -> poll.endNs() >= poll.startNs() && (poll.delayNs() == null || poll.delayNs() >= 0));
    }

    private static List<Recording.Part> record(Random random, int events) {
        return new Recording(RandomTimeline.of(random, events), random).parts;
    }

    private static List<Recording.Part> loseSome(List<Recording.Part> parts, Random random) {
        int kept = random.nextInt(parts.size());
        return parts.stream()
                .filter(part -> part.index() == kept || random.nextInt(4) > 0)
                .toList();
    }

    /** Lists the files in any order, and lets their splits arrive in any order too. */
    private static LocalRun read(LocalRun run, List<Recording.Part> parts, Random random) throws IOException {
        try (Scratch scratch = new Scratch()) {
            List<Path> files = new ArrayList<>();
            for (Recording.Part part : parts) {
                files.add(part.writeTo(scratch.folder(), random.nextBoolean()));
            }
            Collections.shuffle(files, random);
            List<SegmentSplit> splits = new ArrayList<>(Results.plan(Scope.ALL, files.toArray(Path[]::new)));
            Collections.shuffle(splits, random);
            return run.run(splits);
        }
    }

    private static void assertMatchesModel(LocalRun run, List<Recording.Part> parts) {
        Model.Rows expected = Model.of(parts);
        assertSameRows(run.polls.stream().map(RandomTimelinesTest::row).toList(), expected.polls());
        assertSameRows(run.samples.stream().map(RandomTimelinesTest::row).toList(), expected.samples());
        assertThat(run.polls).allMatch(poll -> poll.delayProven() && poll.offsetNs() == TraceWriter.WALL_NS);
    }

    private static Model.PollRow row(LocalRun.Poll poll) {
        return new Model.PollRow(
                poll.startNs(),
                poll.endNs(),
                poll.worker(),
                poll.task(),
                poll.location(),
                poll.delayNs(),
                poll.delayKind(),
                poll.waker(),
                poll.instrumented(),
                poll.cpuSamples(),
                poll.schedSamples(),
                poll.closedBy(),
                poll.endProven());
    }

    private static Model.SampleRow row(LocalRun.Sample sample) {
        return new Model.SampleRow(
                sample.timeNs(),
                sample.onCpu(),
                sample.thread(),
                sample.worker(),
                sample.task(),
                sample.pollStartNs(),
                sample.pollDurationNs());
    }

    /** The rows of the windows, the findings and the segments. */
    private static List<String> otherTables(LocalRun run) {
        List<Row> rows = new ArrayList<>(run.windows);
        run.findings.forEach(finding -> rows.add(FindingRow.of(finding)));
        run.segments.forEach(report -> rows.add(Rows.segment(report, Settings.DEFAULT)));
        return rows.stream()
                .map(row -> row.table().columns().stream()
                        .map(column -> column.name() + "=" + row.get(column.name()))
                        .toList()
                        .toString())
                .toList();
    }

    /** Shows only the rows that differ, since there may be thousands that do not. */
    private static void assertSameRows(List<?> actual, List<?> expected) {
        Map<String, Integer> surplus = new TreeMap<>();
        actual.forEach(row -> surplus.merge(row.toString(), 1, Integer::sum));
        expected.forEach(row -> surplus.merge(row.toString(), -1, Integer::sum));
        surplus.values().removeIf(count -> count == 0);
        assertThat(surplus).as("rows, each with how many too many there are").isEmpty();
    }
}
