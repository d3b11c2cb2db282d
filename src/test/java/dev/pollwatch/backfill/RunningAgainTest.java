package dev.pollwatch.backfill;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.Duck;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class RunningAgainTest {
    private static final long S = 1_000_000_000L;

    @TempDir
    private Path in;

    @TempDir
    private Path out;

    @Test
    void aLaterRunSkipsRetriesAndAdds() throws IOException, SQLException {
        write(0);
        Files.write(in.resolve("abcd-1/trace.1.bin"), new byte[0]);
        write(2);
        write(4);
        backfill().assertExit(3);
        assertThat(segments()).containsExactly("0 ok", "1 truncated", "2 ok", "3 missing", "4 ok");

        // The empty file is tried again, and is still damaged, but gets no second row.
        assertThat(backfill().assertExit(3).err()).contains("Reading 1 segment", "skipping 3");
        assertThat(segments()).hasSize(5);

        for (int index : new int[] {1, 3, 5, 6}) {
            write(index);
        }
        assertThat(backfill().assertExit(0).err()).contains("Reading 4 segments", "skipping 3");

        assertThat(segments())
                .containsExactly("0 ok", "1 ok", "1 truncated", "2 ok", "3 late", "3 missing", "4 ok", "5 ok", "6 ok");
        // Only 5 and 6 were read together, so only there does a wake reach the next segment's poll.
        assertThat(Duck.rows("SELECT task_id, scheduling_delay_ns FROM " + Duck.table(out, "polls") + " ORDER BY 1"))
                .containsExactly("10 null", "11 null", "12 null", "13 null", "14 null", "15 null", "16 " + 9 * S);
        assertThat(Duck.rows(
                        "SELECT segment_key FROM " + Duck.table(out, "findings") + " WHERE cause = 'seam' ORDER BY 1"))
                .containsExactly("abcd-1/trace.1.bin", "abcd-1/trace.3.bin", "abcd-1/trace.5.bin");
        assertThat(Duck.rows("SELECT sum(polls) FROM " + Duck.table(out, "spawn_windows")))
                .containsExactly("7");

        // What was read is known by its content, so packing it another way adds nothing.
        Path plain = in.resolve("abcd-1/trace.6.bin");
        Files.write(in.resolve("abcd-1/trace.6.bin.gz"), TraceWriter.gzip(Files.readAllBytes(plain)));
        Files.move(plain, in.resolve("for-the-ticket.bin"));
        assertThat(backfill().assertExit(0).err()).contains("Nothing new");
        assertThat(segments()).hasSize(9);
    }

    @Test
    void aDamagedSegmentsTableStopsTheRunRatherThanRepeatRows() throws IOException {
        write(0);
        new OutputFolder(out.toString()).prepareForWriting();
        Files.writeString(
                Files.createDirectories(out.resolve("segments/service=shop/date=2026-06-01/hour=00"))
                        .resolve("part-0.parquet"),
                "PAR1 cut");

        CliRun run = backfill().assertExit(2);

        assertThat(run.err().lines())
                .singleElement()
                .asString()
                .contains("part-0.parquet", "what was read before is unknown");
    }

    private void write(int index) throws IOException {
        long openedNs = (1 + index) * 10 * S;
        TraceWriter.opened(openedNs, "boot_id", "abcd-1", "service_name", "shop/eu=1")
                .poll(openedNs + S, openedNs + S + 5, 0, 10 + index, "src/main.rs:1:1")
                .wake(openedNs + 2 * S, 4, 11 + index)
                .seal(openedNs + 10 * S, true)
                .writeTo(in.resolve("abcd-1/trace." + index + ".bin"));
    }

    private CliRun backfill() {
        return CliRun.of("backfill", in, "--out", out, "--parallelism", 1);
    }

    private List<String> segments() throws SQLException {
        return Duck.rows("SELECT segment_index, status FROM "
                + Duck.table(out, "segments")
                + " WHERE service = 'shop/eu=1' ORDER BY ALL");
    }
}
