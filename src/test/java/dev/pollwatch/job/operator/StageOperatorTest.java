package dev.pollwatch.job.operator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pollwatch.base.config.Settings;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.ingest.segment.ChainRecord;
import dev.pollwatch.ingest.segment.TimelineKey;
import dev.pollwatch.job.serial.WireType;
import dev.pollwatch.job.stages.Stage;
import dev.pollwatch.job.stages.StageOutput;
import dev.pollwatch.job.stages.StageType;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.util.CollectorOutput;
import org.apache.flink.streaming.util.KeyedOneInputStreamOperatorTestHarness;
import org.junit.jupiter.api.Test;

class StageOperatorTest {
    /** Counts up its key's counter, or ends the key. */
    private record Tick(TimelineKey key, boolean ends) implements ChainRecord {}

    private record Count(TimelineKey key, long value) implements ChainRecord {}

    private static final class Counter implements Stage<Tick> {
        private final int latestVersion;
        private long value;
        private boolean finished;

        Counter(int latestVersion) {
            this.latestVersion = latestVersion;
        }

        @Override
        public void accept(Tick tick, StageOutput out) {
            out.forward(new Count(tick.key, ++value));
            finished = tick.ends;
        }

        @Override
        public boolean isFinished() {
            return finished;
        }

        void write(WireWriter out) {
            out.part(latestVersion, fields -> fields.i64(value));
        }

        void restore(WireReader in) {
            value = in.part(Counter.class, latestVersion, version -> in.i64());
        }
    }

    @Test
    void keysKeepTheirStateWhenTheyMakeWayForOthersAndLeaveNoneWhenTheyEnd() throws Exception {
        try (var harness = open(1, null)) {
            for (boolean ends : List.of(false, false, true)) {
                for (int worker = 0; worker < 3; worker++) {
                    harness.processElement(new Tick(new TimelineKey(7, worker), ends), 0);
                }
            }
            harness.snapshot(1, 0);

            assertThat(harness.extractOutputValues())
                    .extracting(count -> ((Count) count).value)
                    .containsExactly(1L, 1L, 1L, 2L, 2L, 2L, 3L, 3L, 3L);
            assertThat(harness.numKeyedStateEntries()).isZero();
        }
    }

    @Test
    void aRecordForALaterStagePassesUntouched() throws Exception {
        try (var harness = open(1, null)) {
            Count other = new Count(TimelineKey.of(7), 5);
            harness.processElement(other, 0);
            harness.snapshot(1, 0);

            assertThat(harness.extractOutputValues()).singleElement().isSameAs(other);
            assertThat(harness.numKeyedStateEntries()).isZero();
        }
    }

    @Test
    void aLaterReleaseGoesOnFromASnapshot() throws Exception {
        try (var harness = open(2, snapshotAfterOneTick(1))) {
            harness.processElement(new Tick(TimelineKey.of(7), false), 0);

            assertThat(harness.extractOutputValues()).containsExactly(new Count(TimelineKey.of(7), 2));
        }
    }

    @Test
    void anUnknownVersionFailsTheRestoreBeforeAnyRecordComes() throws Exception {
        OperatorSubtaskState newer = snapshotAfterOneTick(2);

        assertThatThrownBy(() -> open(1, newer))
                .isInstanceOf(SuppressRestartsException.class)
                .hasRootCauseMessage(
                        "cannot restore: the state holds version 2 of Counter, and this release reads up to 1; use a newer pollwatch");
    }

    private static OperatorSubtaskState snapshotAfterOneTick(int version) throws Exception {
        try (var harness = open(version, null)) {
            harness.processElement(new Tick(TimelineKey.of(7), false), 0);
            return harness.snapshot(1, 0);
        }
    }

    private static KeyedOneInputStreamOperatorTestHarness<TimelineKey, ChainRecord, ChainRecord> open(
            int version, OperatorSubtaskState state) throws Exception {
        StageType<Tick> type = new StageType<>("counter", Tick.class, 2, key -> new Counter(version));
        var harness = new KeyedOneInputStreamOperatorTestHarness<>(
                new StageOperator<>(type, Settings.DEFAULT), ChainRecord::key, WireType.TIMELINE_KEY);
        // The stock output copies each record, which those of a chain do not allow.
        harness.setOutputCreator(serializer -> new CollectorOutput<>(new ArrayList<>()) {
            @Override
            public void collect(StreamRecord<ChainRecord> record) {
                harness.getOutput().add(record);
            }
        });
        if (state != null) {
            harness.initializeState(state);
        }
        harness.open();
        return harness;
    }
}
