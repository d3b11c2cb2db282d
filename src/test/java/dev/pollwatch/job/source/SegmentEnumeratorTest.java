package dev.pollwatch.job.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.job.config.JobSettings;
import dev.pollwatch.job.config.PollwatchOptions;
import dev.pollwatch.support.ToyHost;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.api.connector.source.ReaderInfo;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.mocks.MockSplitEnumeratorContext;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SegmentEnumeratorTest {
    @TempDir
    Path folder;

    @Test
    void aRestoredEnumeratorAssignsNothingUntilEveryReaderHasHandedInItsSplits() throws Throwable {
        ToyHost host = ToyHost.of("toy", System.currentTimeMillis() - 3_600_000);
        for (int index = 0; index < 3; index++) {
            host.write(folder.resolve("in"), index, host.bootMs());
        }
        Configuration options = new Configuration();
        options.set(PollwatchOptions.INPUT, List.of(folder.resolve("in").toString()));
        options.set(PollwatchOptions.OUTPUT, folder.resolve("out").toString());
        SegmentSource source = new SegmentSource(JobSettings.of(options, false, false));

        List<SegmentSourceSplit> queued;
        EnumeratorState state;
        try (MockSplitEnumeratorContext<SegmentSourceSplit> context = new MockSplitEnumeratorContext<>(1);
                SplitEnumerator<SegmentSourceSplit, EnumeratorState> enumerator = source.createEnumerator(context)) {
            enumerator.start();
            register(context, enumerator, 0, List.of());
            claimAndList(context);
            queued = assigned(context);
            state = enumerator.snapshotState(1);
        }
        assertThat(queued).extracting(split -> split.split().number()).containsExactly(0L);

        try (MockSplitEnumeratorContext<SegmentSourceSplit> context = new MockSplitEnumeratorContext<>(3);
                SplitEnumerator<SegmentSourceSplit, EnumeratorState> enumerator =
                        source.restoreEnumerator(context, state)) {
            enumerator.start();
            register(context, enumerator, 0, List.of());
            register(context, enumerator, 1, List.of());
            claimAndList(context);
            assertThat(assigned(context)).isEmpty();

            register(context, enumerator, 2, queued);
            claimAndList(context);

            assertThat(assigned(context)).isEqualTo(queued);
            assertThat(IntStream.range(0, 3).filter(context::hasNoMoreSplits)).hasSize(2);
        }
    }

    @ParameterizedTest
    @CsvSource({"false, -2h, 1", "true, -2h, 1", "true, -1h, 0"})
    void anAgeKeepsItsMeaningWhenARunIsResumedHoursLater(boolean watch, String resumedFrom, int segments)
            throws Throwable {
        ToyHost host = ToyHost.of("toy", System.currentTimeMillis() - 4 * 3_600_000);
        host.write(folder.resolve("in"), 0, host.bootMs());
        EnumeratorState begun;
        try (MockSplitEnumeratorContext<SegmentSourceSplit> context = new MockSplitEnumeratorContext<>(1);
                SplitEnumerator<SegmentSourceSplit, EnumeratorState> enumerator =
                        source(watch, "-2h").createEnumerator(context)) {
            begun = enumerator.snapshotState(1);
        }
        TimeRange range = begun.range();
        EnumeratorState begunThreeHoursAgo = new EnumeratorState(
                begun.discovery(),
                begun.saltedTimelines(),
                begun.pending(),
                new TimeRange(
                        range.typed(), range.fromNs() - Duration.ofHours(3).toNanos(), range.toNs()),
                begun.lineage());

        SegmentSource resumed = source(watch, resumedFrom);
        SimpleVersionedSerializer<EnumeratorState> bytes = resumed.getEnumeratorCheckpointSerializer();
        EnumeratorState state = bytes.deserialize(bytes.getVersion(), bytes.serialize(begunThreeHoursAgo));
        try (MockSplitEnumeratorContext<SegmentSourceSplit> context = new MockSplitEnumeratorContext<>(1);
                SplitEnumerator<SegmentSourceSplit, EnumeratorState> enumerator =
                        resumed.restoreEnumerator(context, state)) {
            enumerator.start();
            register(context, enumerator, 0, List.of());
            claimAndList(context);
            assertThat(assigned(context)).hasSize(segments);
        }
    }

    private SegmentSource source(boolean watch, String from) {
        Configuration options = new Configuration();
        options.set(PollwatchOptions.INPUT, List.of(folder.resolve("in").toString()));
        options.set(PollwatchOptions.OUTPUT, folder.resolve("out").toString());
        options.set(PollwatchOptions.FROM, from);
        return new SegmentSource(JobSettings.of(options, watch, false));
    }

    private static void claimAndList(MockSplitEnumeratorContext<SegmentSourceSplit> context) throws Throwable {
        for (int call = 0; call < 2 && !context.getOneTimeCallables().isEmpty(); call++) {
            context.runNextOneTimeCallable();
        }
    }

    private static void register(
            MockSplitEnumeratorContext<SegmentSourceSplit> context,
            SplitEnumerator<SegmentSourceSplit, EnumeratorState> enumerator,
            int reader,
            List<SegmentSourceSplit> restored) {
        context.registerReader(ReaderInfo.createReaderInfo(reader, "localhost", restored));
        enumerator.addReader(reader);
        enumerator.handleSplitRequest(reader, null);
    }

    private static List<SegmentSourceSplit> assigned(MockSplitEnumeratorContext<SegmentSourceSplit> context)
            throws Exception {
        return context.getSplitsAssignmentSequence().stream()
                .flatMap(assignment -> assignment.assignment().values().stream())
                .flatMap(List::stream)
                .toList();
    }
}
