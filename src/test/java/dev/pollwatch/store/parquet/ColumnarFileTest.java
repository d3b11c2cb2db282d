package dev.pollwatch.store.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.ingest.segment.ProcessId;
import dev.pollwatch.rebuild.polls.BlankPolls;
import dev.pollwatch.rebuild.polls.PollFlags;
import dev.pollwatch.rebuild.polls.PollRows;
import dev.pollwatch.rebuild.polls.ProcessView;
import dev.pollwatch.store.table.Partition;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.Duck;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.parquet.io.LocalOutputFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** DuckDB reads back exactly what the column-at-a-time writer was given. */
@Tag("slow")
class ColumnarFileTest {
    private static final long[] EXTREMES = {Long.MIN_VALUE, Long.MAX_VALUE, 0, -1, 1, Integer.MAX_VALUE + 1L};
    private static final String COLUMNS =
            "host, start_ns, end_ns, duration_ns, worker_id, task_id, spawn_loc, ready_at_ns, scheduling_delay_ns, scheduling_delay_kind, waker_task_id, task_instrumented, cpu_sample_count, sched_sample_count, closed_by, end_proven, delay_proven, runtime, clock_offset_ns";
    private static final List<String> NAMES = IntStream.range(0, 1500)
            .mapToObj(name -> name == 0 ? "" : "src/größe \"" + name + "\".rs")
            .toList();

    private final Random random = new Random(1);
    private final List<PollRows> written = new ArrayList<>();

    @TempDir
    private Path folder;

    enum Values {
        CONSTANT,
        RISING,
        RANDOM,
        EXTREME
    }

    @ParameterizedTest
    @EnumSource
    void blocksOfEverySizeAroundThePackingWidths(Values values) throws IOException, SQLException {
        for (int rows : new int[] {1, 2, 7, 8, 9, 31, 32, 33, 127, 128, 129, 130, 257, 1025}) {
            written.clear();
            assertReadsBack(write(List.of(block(rows, values))));
        }
    }

    @Test
    void manyPagesAndRowGroupsAsDictionariesFill() throws IOException, SQLException {
        List<PollRows> blocks = IntStream.range(0, 44)
                .mapToObj(number -> block(
                        1 + random.nextInt(8000), number % 3 > 0 ? Values.RANDOM : Values.values()[number / 3 % 4]))
                .toList();

        Path file = write(blocks);

        assertThat(rowGroups(file)).isGreaterThan(1);
        assertReadsBack(file);
    }

    @Test
    void statisticsNeverHideARowFromAFilter() throws IOException, SQLException {
        List<PollRows> blocks = IntStream.range(0, 70)
                .mapToObj(number -> block(8000, Values.CONSTANT))
                .toList();
        PollRows odd = block(3, Values.CONSTANT);
        odd.starts[1] = -5;
        odd.tasks[1] = 99;
        odd.flags[1] = 1 << 7;

        Path file = write(Stream.concat(blocks.stream(), Stream.of(odd)).toList());

        assertThat(rowGroups(file)).isEqualTo(2);
        for (String filter : List.of(
                "start_ns < 7", "task_id = 99", "scheduling_delay_ns IS NOT NULL", "scheduling_delay_kind = 'spawn'")) {
            assertThat(Duck.rows("SELECT count(*) FROM '" + file + "' WHERE " + filter))
                    .as(filter)
                    .containsExactly("1");
        }
    }

    @Test
    void theJobFilesEachRowUnderItsOwnHourAndDay() throws IOException, SQLException {
        long dayNs = 24 * Partition.HOUR_NS;
        TraceWriter trace = TraceWriter.opened(dayNs - 100, "service_name", "a/b")
                .unpark(dayNs - 90, 0, 100, 0, null)
                .poll(dayNs - 1, dayNs + 5, 0, 7, "a.rs:1:1")
                .poll(dayNs, dayNs + 9, 1, -1, "a.rs:1:1");
        trace.sample(dayNs - 1, 100, true, "leaf", "mid", "root").sample(dayNs, -1, false, "leaf", "mid", "root");
        Path out = folder.resolve("out");

        CliRun.of("backfill", trace.writeTo(folder.resolve("midnight.bin")), "--out", out)
                .assertExit(0);

        assertThat(Duck.rows(
                        "SELECT service, date, hour, task_id FROM " + Duck.table(out, "polls") + " ORDER BY start_ns"))
                .containsExactly("a/b 2026-06-01 23 7", "a/b 2026-06-02 00 -1");
        assertThat(Duck.rows(
                        "SELECT date, hour, source, tid, thread_name, worker_id, task_id, spawn_loc, timestamp_ns - poll_start_ns, poll_duration_ns FROM "
                                + Duck.table(out, "samples")
                                + " ORDER BY timestamp_ns"))
                .containsExactly(
                        "2026-06-01 23 cpu 100 worker 0 7 a.rs:1:1 0 6",
                        "2026-06-02 00 sched 4294967295 worker null null null null null");
        // The id is the one that dial9's viewer gives this stack.
        assertThat(Duck.rows("SELECT date, stack_id, frames FROM " + Duck.table(out, "stacks") + " ORDER BY 1"))
                .containsExactly(
                        "2026-06-01 23ff316b0fc2215ac721df383ec0ff5d [leaf, mid, root]",
                        "2026-06-02 23ff316b0fc2215ac721df383ec0ff5d [leaf, mid, root]");
    }

    private PollRows block(int rows, Values values) {
        PollRows block = BlankPolls.of(
                new ProcessView(
                        new ProcessId("shop", "web-" + random.nextInt(3), "abcd-1"), NAMES, Map.of(1, "io"), 0, true),
                rows);
        for (int row = 0; row < rows; row++) {
            for (long[] column : List.of(block.starts, block.ends, block.readies, block.tasks, block.wakers)) {
                column[row] = switch (values) {
                    case CONSTANT -> 7;
                    case RISING -> row * 1000L + random.nextInt(1000);
                    case RANDOM -> random.nextLong() >> random.nextInt(40);
                    case EXTREME -> EXTREMES[random.nextInt(EXTREMES.length)];
                };
            }
            boolean varied = values != Values.CONSTANT;
            int kind = random.nextInt(5) << Integer.numberOfTrailingZeros(PollFlags.KIND_MASK);
            block.offsets[row] = varied ? random.nextInt(2) * TraceWriter.WALL_NS : 0;
            block.flags[row] = varied
                    ? kind | random.nextInt(PollFlags.INSTRUMENTED) | random.nextInt(3) * PollFlags.INSTRUMENTED
                    : 0;
            block.workers[row] = varied ? random.nextInt(3) * random.nextInt(2000) + random.nextInt(2) : 0;
            block.origins[row] = varied ? random.nextInt(NAMES.size()) : 0;
            block.cpuSamples[row] = varied ? Integer.MAX_VALUE >> random.nextInt(32) : 0;
            block.schedSamples[row] = varied && random.nextInt(50) == 0 ? 1 : 0;
        }
        return block;
    }

    private Path write(List<PollRows> blocks) throws IOException {
        Path path = folder.resolve(UUID.randomUUID() + ".parquet");
        ColumnarFile file = new ColumnarFile(Table.POLLS, new LocalOutputFile(path));
        for (PollRows block : blocks) {
            PollColumns.write(block, file);
            written.add(block);
        }
        file.finish();
        return path;
    }

    private void assertReadsBack(Path file) throws SQLException {
        Iterator<String> read =
                Duck.rows("SELECT " + COLUMNS + " FROM '" + file + "'").iterator();
        for (PollRows block : written) {
            for (int row = 0; row < block.size(); row++) {
                assertThat(read.next()).isEqualTo(text(block, row));
            }
        }
        assertThat(read).isExhausted();
    }

    private static String text(PollRows block, int row) {
        int flags = block.flags[row];
        long offsetNs = block.offsets[row];
        boolean ready = PollFlags.hasDelay(flags);
        boolean spawnSeen = (flags & (PollFlags.INSTRUMENTED | PollFlags.UNINSTRUMENTED)) != 0;
        return Stream.of(
                        block.view.process().host(),
                        block.starts[row] + offsetNs,
                        block.ends[row] + offsetNs,
                        block.ends[row] - block.starts[row],
                        block.workers[row],
                        block.tasks[row],
                        block.origins[row] == 0 ? null : NAMES.get(block.origins[row]),
                        ready ? block.readies[row] + offsetNs : null,
                        ready ? block.starts[row] - block.readies[row] : null,
                        PollFlags.delayKind(flags),
                        PollFlags.has(flags, PollFlags.HAS_WAKER) ? block.wakers[row] : null,
                        spawnSeen ? PollFlags.has(flags, PollFlags.INSTRUMENTED) : null,
                        block.cpuSamples[row],
                        block.schedSamples[row],
                        PollFlags.closedByText(flags),
                        PollFlags.has(flags, PollFlags.END_PROVEN),
                        PollFlags.has(flags, PollFlags.DELAY_PROVEN),
                        block.workers[row] == 1 ? "io" : null,
                        offsetNs)
                .map(String::valueOf)
                .collect(Collectors.joining(" "));
    }

    private static int rowGroups(Path file) throws SQLException {
        return Integer.parseInt(Duck.rows("SELECT num_row_groups FROM parquet_file_metadata('" + file + "')")
                .get(0));
    }
}
