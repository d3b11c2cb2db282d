package dev.pollwatch.job.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.ingest.segment.Ending;
import dev.pollwatch.ingest.segment.SegmentSplit;
import dev.pollwatch.ingest.segment.TimelineKey;
import dev.pollwatch.job.config.JobSettings;
import java.util.List;
import java.util.Objects;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SplitAssignerTest {
    @ParameterizedTest
    @ValueSource(ints = {2, 3, 7, 360})
    void asManyProcessesAsReadersGoToOneReaderEachHoweverEagerTheFirstIs(int readers) {
        SplitAssigner assigner = new SplitAssigner(readers, new long[0]);
        for (int timeline = 0; timeline < readers; timeline++) {
            assigner.add(split(timeline, 0, Ending.NONE));
        }

        for (int reader = 0; reader < readers; reader++) {
            assertThat(drain(assigner, reader))
                    .extracting(split -> owner(split, readers))
                    .containsExactly(reader);
        }
    }

    @Test
    void aReaderThatHasEndedItsProcessTakesTheNext() {
        SplitAssigner assigner = new SplitAssigner(2, new long[0]);
        assigner.add(split(0, 0, Ending.NONE));
        assigner.add(split(1, 0, Ending.END));
        assigner.add(split(0, 1, Ending.END));

        assertThat(drain(assigner, 1)).extracting(SegmentSplit::number).containsExactly(0L, 1L, 0L);
        assertThat(assigner.saltedTimelines()).isEmpty();
        assertThat(assigner.hasNothingFor(0)).isTrue();
    }

    @Test
    void afterARescaleAProcessKeepsItsKeyAndItsSplitsComeOnceAndInOrder() {
        SplitAssigner before = new SplitAssigner(2, new long[0]);
        LongStream.range(0, 3).forEach(number -> before.add(split(5, number, Ending.NONE)));
        SegmentSplit queued = before.next(1);

        SplitAssigner after = new SplitAssigner(7, before.saltedTimelines());
        before.pending().forEach(after::add);
        after.addBack(queued);
        after.addBack(queued);

        assertThat(after.count()).isEqualTo(3);
        assertThat(after.next((owner(queued, 7) + 1) % 7)).isNull();
        assertThat(drain(after, owner(queued, 7)))
                .allMatch(split -> split.timeline() == queued.timeline())
                .extracting(SegmentSplit::number)
                .containsExactly(0L, 1L, 2L);
    }

    private static SegmentSplit split(long timeline, long number, Ending ending) {
        return SegmentSplit.marker(timeline, number, ending);
    }

    private static int owner(SegmentSplit split, int readers) {
        return KeyGroupRangeAssignment.assignKeyToParallelOperator(
                TimelineKey.of(split.timeline()), JobSettings.MAX_PARALLELISM, readers);
    }

    private static List<SegmentSplit> drain(SplitAssigner assigner, int reader) {
        return Stream.generate(() -> assigner.next(reader))
                .takeWhile(Objects::nonNull)
                .toList();
    }
}
