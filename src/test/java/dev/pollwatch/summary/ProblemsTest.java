package dev.pollwatch.summary;

import static dev.pollwatch.findings.Scene.HERE;
import static dev.pollwatch.findings.Scene.MS;
import static dev.pollwatch.findings.Scene.S;
import static dev.pollwatch.findings.Scene.boot;
import static dev.pollwatch.support.TraceWriter.opened;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.job.serial.Versioned;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.TraceWriter;
import dev.pollwatch.table.Row;
import dev.pollwatch.table.Rows;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProblemsTest {
    @TempDir Path folder;

    @Test
    void rowsAddUpOverTheirWindowsInAnyOrderAndAcrossACheckpoint() throws IOException {
        List<Row> rows =
                rows(
                        opened(0)
                                .poll(S, S + 20 * MS, 0, 1, HERE)
                                .poll(11 * S, 11 * S + 70 * MS, 0, 2, HERE)
                                .poll(21 * S, 21 * S + 30 * MS, 0, 3, HERE));
        Problems before = new Problems(10);
        before.add(rows.get(2));
        before.add(rows.get(1));
        Problems after =
                Versioned.decode(
                        Versioned.encode(before::write),
                        in -> {
                            Problems restored = new Problems(10);
                            restored.restore(in);
                            return restored;
                        });
        after.add(rows.get(0));

        assertThat(after.ranked())
                .singleElement()
                .extracting(
                        row -> row.get("occurrences"),
                        row -> row.get("worker_lost_ns"),
                        row -> row.get("others_waited_ns"),
                        row -> row.get("severity"),
                        row -> row.get("task_id"),
                        row -> row.number("end_ns") - row.number("start_ns"))
                .containsExactly(3L, 120 * MS, null, "critical", 2L, 20_030 * MS);
    }

    @Test
    void aFloodOfOneKindNeitherGrowsWithoutBoundNorHidesAnother() throws IOException {
        TraceWriter trace = opened(0);
        for (int i = 1; i <= 100; i++) {
            trace.poll(i * S, i * S + (50 + i) * MS, 0, i, "src/flood.rs:" + i + ":1")
                    .unpark(i * MS, 1, 101, 0, i > 50 ? 2 * MS : 0);
        }
        Problems problems = new Problems(10);
        rows(trace).forEach(problems::add);

        assertThat(problems.ranked()).hasSizeBetween(10, 20);
        assertThat(problems.ranked().get(0).get("spawn_loc")).isEqualTo("src/flood.rs:100:1");
        assertThat(problems.lines(false))
                .anyMatch(line -> line.contains("info kernel_wait"))
                .last()
                .asString()
                .contains("and over");
    }

    private List<Row> rows(TraceWriter trace) throws IOException {
        return LocalRun.of(boot(folder, trace)).findings.stream().map(Rows::finding).toList();
    }
}
