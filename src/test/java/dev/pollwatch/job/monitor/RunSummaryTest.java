package dev.pollwatch.job.monitor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pollwatch.base.config.Settings;
import dev.pollwatch.base.wire.WireException;
import dev.pollwatch.job.format1.MonitorState;
import dev.pollwatch.store.table.FindingRow;
import dev.pollwatch.store.table.Row;
import dev.pollwatch.store.table.Rows;
import dev.pollwatch.support.LocalRun;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.junit.jupiter.api.Test;

class RunSummaryTest {
    private static final Path FLEET = Path.of("testdata/fleet");

    /** What release 0.1 held once it had read the hosts {@code web-1} to {@code web-3}. */
    private static byte[] format1() throws IOException {
        return IOUtils.resourceToByteArray("/dev/pollwatch/format1/monitor-summary.bin");
    }

    @Test
    void aSummaryOfFormat1GoesOnWhole() throws IOException {
        RunSummary summary = new RunSummary();
        summary.restore(MonitorState.upgrade(format1()));
        rows().filter(row -> !row.text("host").matches("web-[123]")).forEach(summary::add);

        RunSummary uninterrupted = new RunSummary();
        rows().forEach(uninterrupted::add);

        assertThat(String.join("\n", summary.lines()))
                .containsSubsequence(
                        "stuck_worker on shop/web-4",
                        "long_poll on shop/web-2: 30 long polls",
                        "load_tax_table",
                        "task_leak on shop/web-3",
                        "43 ok")
                .contains("60.3 ms from src/faults.rs:27:31 on shop/web-2");
        assertThat(summary.lines())
                .containsAll(uninterrupted.lines().stream()
                        .filter(line -> line.matches("  (Read|Polls) .*"))
                        .toList());
    }

    @Test
    void aCheckpointChangesNothing() throws IOException {
        RunSummary before = new RunSummary();
        rows().forEach(before::add);
        RunSummary after = new RunSummary();
        after.restore(before.toBytes());
        assertThat(after.lines()).isEqualTo(before.lines());
    }

    @Test
    void bytesThatAreCutShortAreRefused() throws IOException {
        byte[] cut = Arrays.copyOf(format1(), 700);
        assertThatThrownBy(() -> MonitorState.upgrade(cut)).isInstanceOf(WireException.class);
    }

    private static Stream<Row> rows() throws IOException {
        LocalRun run = LocalRun.of(FLEET);
        return Stream.of(
                        run.findings.stream().map(FindingRow::of),
                        run.segments.stream().map(segment -> Rows.segment(segment, Settings.DEFAULT)),
                        run.windows.stream())
                .flatMap(rows -> rows);
    }
}
