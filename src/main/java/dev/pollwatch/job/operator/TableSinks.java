package dev.pollwatch.job.operator;

import dev.pollwatch.rebuild.polls.PollRows;
import dev.pollwatch.rebuild.polls.SampleRows;
import dev.pollwatch.rebuild.requests.SpanRows;
import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.store.output.RowFile;
import dev.pollwatch.store.parquet.ColumnarFile;
import dev.pollwatch.store.parquet.PollColumns;
import dev.pollwatch.store.parquet.SampleColumns;
import dev.pollwatch.store.parquet.SpanColumns;
import dev.pollwatch.store.parquet.StreamFile;
import dev.pollwatch.store.table.Row;
import dev.pollwatch.store.table.Table;
import java.io.IOException;
import java.util.function.Function;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.io.function.IORunnable;
import org.apache.flink.api.common.serialization.BulkWriter;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.core.fs.FSDataOutputStream;

/** The sinks. Files become visible when a checkpoint completes, and until then have hidden names. */
public record TableSinks(
        Sink<PollRows> polls, Sink<SampleRows> samples, Sink<SpanRows> spans, Sink<Row> smallTables, Sink<Row> ledger) {
    /** Each open file of polls, samples or spans holds a row group in memory. */
    private static final int MOST_OPEN_LARGE_FILES = 4;

    private static final int MOST_OPEN_SMALL_FILES = 96;

    public static TableSinks under(OutputFolder out) {
        return new TableSinks(
                new HourlyFileSink<>(
                        out.root(),
                        () -> (folder, path, stream) ->
                                columnar(Table.POLLS, stream, file -> polls -> PollColumns.write(polls, file)),
                        polls -> new HourlyFileSink.Folder(Table.POLLS, PollColumns.partition(polls, 0)),
                        MOST_OPEN_LARGE_FILES),
                new HourlyFileSink<>(
                        out.root(),
                        () -> (folder, path, stream) ->
                                columnar(Table.SAMPLES, stream, file -> samples -> SampleColumns.write(samples, file)),
                        samples -> new HourlyFileSink.Folder(Table.SAMPLES, SampleColumns.partition(samples, 0)),
                        MOST_OPEN_LARGE_FILES),
                new HourlyFileSink<>(
                        out.root(),
                        () -> (folder, path, stream) ->
                                columnar(Table.SPANS, stream, file -> new SpanColumns(file)::write),
                        spans -> new HourlyFileSink.Folder(Table.SPANS, SpanColumns.partition(spans)),
                        MOST_OPEN_LARGE_FILES),
                // One sink for all the small tables, so that a new table changes no job graph.
                new HourlyFileSink<>(
                        out.root(),
                        TableSinks::smallTableFiles,
                        row -> new HourlyFileSink.Folder(row.table(), row.partition()),
                        MOST_OPEN_SMALL_FILES),
                new LedgerSink(out.toString()));
    }

    private static <T> BulkWriter<T> columnar(
            Table table, FSDataOutputStream stream, Function<ColumnarFile, IOConsumer<T>> writer) throws IOException {
        ColumnarFile file = new ColumnarFile(table, new StreamFile(stream));
        return writer(writer.apply(file), file::finish);
    }

    private static <T> BulkWriter<T> writer(IOConsumer<T> add, IORunnable finish) {
        return new BulkWriter<>() {
            @Override
            public void addElement(T element) throws IOException {
                add.accept(element);
            }

            @Override
            public void flush() {}

            @Override
            public void finish() throws IOException {
                finish.run();
            }
        };
    }

    private static HourlyFileSink.Format<Row> smallTableFiles() {
        RowFile.Room room = new RowFile.Room();
        return (folder, path, stream) -> {
            RowFile file = new RowFile(folder.table(), folder.partition(), new StreamFile(stream), room);
            return writer(file::add, () -> file.finish(path, stream::getPos));
        };
    }
}
