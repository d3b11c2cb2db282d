package dev.pollwatch.diagnose.verdict;

import static dev.pollwatch.diagnose.Scene.HERE;
import static dev.pollwatch.diagnose.Scene.MS;
import static dev.pollwatch.diagnose.Scene.S;
import static dev.pollwatch.diagnose.Scene.boot;
import static dev.pollwatch.support.TraceWriter.opened;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.base.text.Terminal;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.diagnose.machine.KernelWait;
import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.store.table.FindingRow;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FindingsTest {
    @TempDir
    Path folder;

    @Test
    void rowsAddUpOverTheirWindowsInAnyOrderAndAcrossACheckpoint() throws IOException {
        List<Finding> rows = rows(opened(0)
                .poll(S, S + 20 * MS, 0, 1, HERE)
                .poll(11 * S, 11 * S + 70 * MS, 0, 2, HERE)
                .poll(21 * S, 21 * S + 30 * MS, 0, 3, HERE));
        Findings before = new Findings(10);
        before.add(rows.get(2));
        before.add(rows.get(1));
        WireWriter state = new WireWriter();
        before.write(state, FindingRow::write);
        Findings after = new Findings(10);
        after.restore(new WireReader(state.toByteArray()), FindingRow::read);
        after.add(rows.get(0));

        assertThat(after.worstFirst().stream().map(FindingRow::of))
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
        Assessor assessor = new Assessor(10);
        rows(trace).forEach(assessor::add);
        Assessment assessment = assessor.assess();

        assertThat(assessment.incidents()).hasSizeBetween(10, 20).anyMatch(one -> one.kind() == KernelWait.KIND);
        assertThat(assessment.incidents().get(0).spawnLoc()).isEqualTo("src/flood.rs:100:1");
        StringWriter text = new StringWriter();
        new AssessmentText(assessment, false, new Terminal(new PrintWriter(text))).print(one -> null);
        assertThat(text.toString()).contains("info kernel_wait", "too many findings to hold");
    }

    private List<Finding> rows(TraceWriter trace) throws IOException {
        return LocalRun.of(boot(folder, trace)).findings;
    }
}
