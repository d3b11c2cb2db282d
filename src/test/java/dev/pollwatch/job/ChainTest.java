package dev.pollwatch.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.OutputDigest;
import dev.pollwatch.support.TestCluster;
import dev.pollwatch.support.TraceWriter;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Events stay on the subtask that reads them. */
@Tag("slow")
class ChainTest {
    @Test
    void lessThanOneByteAnEventCrossesTheNetwork(@TempDir Path folder) throws Exception {
        int polls = 100_000;
        for (String host : List.of("a", "b")) {
            TraceWriter trace = new TraceWriter().sync(0, TraceWriter.WALL_NS);
            for (int poll = 1; poll <= polls; poll++) {
                long timeNs = poll * 10_000L;
                trace.wake(timeNs, 1, 2 + poll % 64)
                        .poll(timeNs + 100, timeNs + 900, poll % 2, 2 + poll % 64, "src/a.rs:1:1");
            }
            trace.writeTo(folder.resolve("in/" + host + "/trace.0.bin"));
        }

        try (TestCluster cluster = new TestCluster()) {
            TestCluster.Job job = cluster.backfill(folder.resolve("in"), folder.resolve("out"));
            job.finish();

            assertThat(OutputDigest.count(folder.resolve("out"), Table.POLLS)).isEqualTo(2 * polls);
            assertThat(job.networkBytes()).isBetween(1L, 2L * 3 * polls);
        }
    }

    @Test
    void stacksCrossItWithEachNameOnceAndABusyServicesRowsStayWhereTheyAre(@TempDir Path folder) throws Exception {
        int stacks = 12_000;
        TraceWriter trace = new TraceWriter().sync(0, TraceWriter.WALL_NS);
        for (int i = 0; i < stacks; i++) {
            trace.sample(1000L + i, 42, true, longName(i % 110), longName(110 + i / 110), longName(999));
        }
        trace.writeTo(folder.resolve("in/a/trace.0.bin"));

        try (TestCluster cluster = new TestCluster()) {
            TestCluster.Job job = cluster.backfill(folder.resolve("in"), folder.resolve("out"));
            job.finish();

            assertThat(OutputDigest.query(
                            folder.resolve("out"),
                            "SELECT count(*) || ' ' || sum(samples) FROM stack_windows JOIN stacks USING (stack_id)"))
                    .containsExactly(stacks + " " + stacks);
            assertThat(job.networkBytes()).isLessThan(stacks * 400L);
        }
    }

    private static String longName(int number) {
        return "shop::" + "module::".repeat(50) + "function" + number;
    }
}
