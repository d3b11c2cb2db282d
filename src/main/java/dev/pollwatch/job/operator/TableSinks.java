package dev.pollwatch.job.operator;

import dev.pollwatch.rebuild.polls.PollRows;
import dev.pollwatch.rebuild.polls.SampleRows;
import dev.pollwatch.rebuild.requests.SpanRows;
import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.store.parquet.ColumnarFile;
import dev.pollwatch.store.parquet.PollColumns;
import dev.pollwatch.store.parquet.RowWriter;
import dev.pollwatch.store.parquet.SampleColumns;
import dev.pollwatch.store.parquet.SpanColumns;
import dev.pollwatch.store.table.Row;
import dev.pollwatch.store.table.Table;
import java.io.IOException;
import java.util.Objects;
import java.util.function.Function;
import org.apache.commons.io.function.IOConsumer;
import org.apache.flink.api.common.serialization.BulkWriter;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.formats.parquet.ParquetWriterFactory;
import org.jspecify.annotations.Nullable;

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
                        stream -> columnar(Table.POLLS, stream, file -> polls -> PollColumns.write(polls, file)),
                        polls -> new HourlyFileSink.Folder(Table.POLLS, PollColumns.partition(polls, 0)),
                        MOST_OPEN_LARGE_FILES),
                new HourlyFileSink<>(
                        out.root(),
                        stream ->
                                columnar(Table.SAMPLES, stream, file -> samples -> SampleColumns.write(samples, file)),
                        samples -> new HourlyFileSink.Folder(Table.SAMPLES, SampleColumns.partition(samples, 0)),
                        MOST_OPEN_LARGE_FILES),
                new HourlyFileSink<>(
                        out.root(),
                        stream -> columnar(Table.SPANS, stream, file -> new SpanColumns(file)::write),
                        spans -> new HourlyFileSink.Folder(Table.SPANS, SpanColumns.partition(spans)),
                        MOST_OPEN_LARGE_FILES),
                // One sink for all the small tables, so that a new table changes no job graph.
                new HourlyFileSink<>(
                        out.root(),
                        AnyTableWriter::new,
                        row -> new HourlyFileSink.Folder(row.table(), row.partition()),
                        MOST_OPEN_SMALL_FILES),
                new LedgerSink(out.toString()));
    }

    private static <T> BulkWriter<T> columnar(
            Table table, FSDataOutputStream stream, Function<ColumnarFile, IOConsumer<T>> writer) throws IOException {
        ColumnarFile file = new ColumnarFile(table, new StreamFile(stream));
        IOConsumer<T> columns = writer.apply(file);
        return new BulkWriter<>() {
            @Override
            public void addElement(T block) throws IOException {
                columns.accept(block);
            }

            @Override
            public void flush() {}

            @Override
            public void finish() throws IOException {
                file.finish();
            }
        };
    }

    /** Learns its table from its first row, since a sink does not tell a writer its folder. */
    private static final class AnyTableWriter implements BulkWriter<Row> {
        private final FSDataOutputStream stream;
        private @Nullable BulkWriter<Row> writer;

        AnyTableWriter(FSDataOutputStream stream) {
            this.stream = stream;
        }

        @Override
        public void addElement(Row row) throws IOException {
            if (writer == null) {
                Table table = row.table();
                writer = new ParquetWriterFactory<Row>(file -> RowWriter.open(table, file)).create(stream);
            }
            writer.addElement(row);
        }

        @Override
        public void flush() {}

        @Override
        public void finish() throws IOException {
            Objects.requireNonNull(writer).finish();
        }
    }
}
