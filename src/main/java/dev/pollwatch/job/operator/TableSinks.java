package dev.pollwatch.job.operator;

import dev.pollwatch.output.OutputFolder;
import dev.pollwatch.parquet.ColumnarFile;
import dev.pollwatch.parquet.PollColumns;
import dev.pollwatch.parquet.RowWriter;
import dev.pollwatch.parquet.SampleColumns;
import dev.pollwatch.parquet.SpanColumns;
import dev.pollwatch.span.SpanRows;
import dev.pollwatch.table.Row;
import dev.pollwatch.table.Table;
import dev.pollwatch.timeline.PollRows;
import dev.pollwatch.timeline.SampleRows;
import java.io.IOException;
import java.util.Objects;
import org.apache.flink.api.common.serialization.BulkWriter;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.formats.parquet.ParquetWriterFactory;
import org.apache.flink.streaming.api.functions.sink.filesystem.BucketAssigner;
import org.apache.flink.streaming.api.functions.sink.filesystem.OutputFileConfig;
import org.apache.flink.streaming.api.functions.sink.filesystem.bucketassigners.SimpleVersionedStringSerializer;
import org.apache.flink.util.function.BiConsumerWithException;
import org.jspecify.annotations.Nullable;

/**
 * The sinks. Files become visible when a checkpoint completes, and until then have hidden names.
 */
public record TableSinks(
        Sink<PollRows> polls,
        Sink<SampleRows> samples,
        Sink<SpanRows> spans,
        Sink<Row> smallTables) {
    public static TableSinks under(OutputFolder out) {
        return new TableSinks(
                pollFiles(out), sampleFiles(out), spanFiles(out), smallTableFiles(out));
    }

    private static FileSink<PollRows> pollFiles(OutputFolder out) {
        return sink(
                out.folder(Table.POLLS),
                stream -> columnar(Table.POLLS, stream, PollColumns::write),
                polls -> PollColumns.partition(polls, 0).path());
    }

    private static FileSink<SampleRows> sampleFiles(OutputFolder out) {
        return sink(
                out.folder(Table.SAMPLES),
                stream -> columnar(Table.SAMPLES, stream, SampleColumns::write),
                samples -> SampleColumns.partition(samples, 0).path());
    }

    private static FileSink<SpanRows> spanFiles(OutputFolder out) {
        return sink(
                out.folder(Table.SPANS),
                stream -> columnar(Table.SPANS, stream, SpanColumns::write),
                spans -> SpanColumns.partition(spans).path());
    }

    /** One sink for all the small tables, so that a new table changes no job graph. */
    private static FileSink<Row> smallTableFiles(OutputFolder out) {
        return sink(
                out.root(),
                AnyTableWriter::new,
                row -> row.table().tableName() + "/" + row.partition().path());
    }

    private static <T> FileSink<T> sink(
            Path folder, BulkWriter.Factory<T> writers, Folders<T> folders) {
        return FileSink.forBulkFormat(folder, writers)
                .withBucketAssigner(folders)
                .withOutputFileConfig(OutputFileConfig.builder().withPartSuffix(".parquet").build())
                .build();
    }

    private static <T> BulkWriter<T> columnar(
            Table table,
            FSDataOutputStream stream,
            BiConsumerWithException<T, ColumnarFile, IOException> columns)
            throws IOException {
        ColumnarFile file = new ColumnarFile(table, new StreamFile(stream));
        return new BulkWriter<>() {
            @Override
            public void addElement(T block) throws IOException {
                columns.accept(block, file);
            }

            @Override
            public void flush() {}

            @Override
            public void finish() throws IOException {
                file.finish();
            }
        };
    }

    @FunctionalInterface
    private interface Folders<T> extends BucketAssigner<T, String> {
        String folderOf(T element);

        @Override
        default String getBucketId(T element, Context context) {
            return folderOf(element);
        }

        @Override
        default SimpleVersionedSerializer<String> getSerializer() {
            return SimpleVersionedStringSerializer.INSTANCE;
        }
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
                writer =
                        new ParquetWriterFactory<Row>(file -> RowWriter.open(table, file))
                                .create(stream);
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
