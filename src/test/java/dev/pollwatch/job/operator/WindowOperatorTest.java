package dev.pollwatch.job.operator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.base.config.Settings;
import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.diagnose.Detectors;
import dev.pollwatch.ingest.segment.ProcessId;
import dev.pollwatch.ingest.segment.TimelineKey;
import dev.pollwatch.job.serial.WireType;
import dev.pollwatch.rebuild.pass.Pass;
import dev.pollwatch.rebuild.pass.PollReducer;
import dev.pollwatch.rebuild.polls.ProcessView;
import dev.pollwatch.store.table.Row;
import dev.pollwatch.summary.ClosedWindows;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.streaming.util.KeyedOneInputStreamOperatorTestHarness;
import org.junit.jupiter.api.Test;

class WindowOperatorTest {
    private static final long START_MS = 1_798_178_200_000L;
    private static final long END_MS = START_MS + 10_000;

    @Test
    void partsOfAWindowAreAddedUpAndWrittenWhenTheWatermarkPassesItsEndAlsoAfterARestore() throws Exception {
        OperatorSubtaskState state;
        try (var harness = open(null)) {
            harness.processElement(window(2, false), 0);
            harness.processElement(window(3, false), 0);
            harness.processWatermark(END_MS - 1);
            assertThat(harness.extractOutputValues()).isEmpty();
            state = harness.snapshot(1, 0);
        }

        try (var harness = open(state)) {
            harness.processWatermark(END_MS);

            assertThat(harness.extractOutputValues())
                    .extracting(row -> row.number("spawns"))
                    .containsExactly(5L);
            assertThat(harness.numKeyedStateEntries() + harness.numEventTimeTimers())
                    .isZero();
        }
    }

    @Test
    void aPartBehindTheWatermarkIsWrittenAtOnce() throws Exception {
        try (var harness = open(null)) {
            harness.processWatermark(END_MS);
            harness.processElement(window(2, false), 0);

            assertThat(harness.extractOutputValues())
                    .extracting(row -> row.number("spawns"))
                    .containsExactly(2L);
        }
    }

    @Test
    void aFlushWaitsForNoWatermarkAndLeavesNothingBehind() throws Exception {
        try (var harness = open(null)) {
            harness.processElement(window(2, false), 0);
            harness.processElement(window(3, true), 0);

            assertThat(harness.extractOutputValues())
                    .extracting(row -> row.number("spawns"))
                    .containsExactly(5L);
            assertThat(harness.numKeyedStateEntries() + harness.numEventTimeTimers())
                    .isZero();
        }
    }

    private static ClosedWindows window(long spawns, boolean flush) {
        Pass stats = new Pass();
        ProcessId process = new ProcessId("shop", "web-1", "boot");
        PollReducer reducer = new PollReducer(
                Settings.DEFAULT,
                Detectors.cutoffs(Thresholds.DEFAULT),
                new ProcessView(process, List.of(""), Map.of(), 0, true),
                stats);
        for (int i = 0; i < spawns; i++) {
            reducer.spawned(START_MS * 1_000_000, 0);
        }
        return new ClosedWindows(7, process, List.copyOf(stats.windows.all()), flush);
    }

    private static KeyedOneInputStreamOperatorTestHarness<TimelineKey, ClosedWindows, Row> open(
            OperatorSubtaskState state) throws Exception {
        var harness = new KeyedOneInputStreamOperatorTestHarness<>(
                new WindowOperator(false), ClosedWindows::key, WireType.TIMELINE_KEY);
        harness.setup(WireType.ROW.createSerializer(new SerializerConfigImpl()));
        if (state != null) {
            harness.initializeState(state);
        }
        harness.open();
        return harness;
    }
}
