package dev.pollwatch.store.parquet;

import dev.pollwatch.store.table.Column;
import dev.pollwatch.store.table.ColumnType;
import dev.pollwatch.store.table.Row;
import dev.pollwatch.store.table.Table;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.conf.ParquetConfiguration;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.api.WriteSupport;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.RecordConsumer;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/** Writes {@link Row}s through parquet-java, a record at a time: for small and nested tables. */
public final class RowWriter {
    private static final long ROW_GROUP_BYTES = 8 << 20;

    private static final int RECENT_TEXTS = 1024;

    private RowWriter() {}

    public static ParquetWriter<Row> open(Table table, OutputFile file) throws IOException {
        Builder builder = new Builder(table, file);
        for (ColumnDescriptor leaf : ParquetSchemas.of(table).getColumns()) {
            // Sums and times seldom repeat, and zstd takes out those that do.
            builder.withDictionaryEncoding(
                    String.join(".", leaf.getPath()),
                    leaf.getPrimitiveType().getPrimitiveTypeName() != PrimitiveTypeName.INT64);
        }
        return builder.withSizeStatisticsEnabled(false)
                .withConf(new PlainParquetConfiguration())
                .withCodecFactory(new ZstdCodecs())
                .withCompressionCodec(CompressionCodecName.ZSTD)
                .withRowGroupSize(ROW_GROUP_BYTES)
                // By default a hundred rows pass unmeasured, and one may hold a megabyte.
                .withMinRowCountForPageSizeCheck(4)
                .build();
    }

    private static final class Builder extends ParquetWriter.Builder<Row, Builder> {
        private final Table table;

        Builder(Table table, OutputFile file) {
            super(file);
            this.table = table;
        }

        @Override
        protected Builder self() {
            return this;
        }

        @Override
        @SuppressWarnings("deprecation") // Abstract in parquet-java, and never called.
        protected WriteSupport<Row> getWriteSupport(Configuration hadoop) {
            return new Support(table);
        }

        @Override
        protected WriteSupport<Row> getWriteSupport(ParquetConfiguration configuration) {
            return new Support(table);
        }
    }

    private static final class Support extends WriteSupport<Row> {
        private final Table table;

        private final @Nullable String[] recentTexts = new String[RECENT_TEXTS];
        private final Binary[] recentBinaries = new Binary[RECENT_TEXTS];

        @SuppressWarnings("NullAway.Init") // parquet-java calls prepareForWrite first.
        private RecordConsumer out;

        Support(Table table) {
            this.table = table;
        }

        @Override
        @SuppressWarnings("deprecation") // Abstract in parquet-java, and never called.
        public WriteContext init(Configuration hadoop) {
            return init(new PlainParquetConfiguration());
        }

        @Override
        public WriteContext init(ParquetConfiguration configuration) {
            return new WriteContext(ParquetSchemas.of(table), Map.of());
        }

        @Override
        public void prepareForWrite(RecordConsumer consumer) {
            out = consumer;
        }

        @Override
        public void write(Row row) {
            out.startMessage();
            for (int i = 0; i < table.columns().size(); i++) {
                Column column = table.columns().get(i);
                Object value = row.get(i);
                if (value != null) {
                    field(column.name(), i, column.type(), value);
                } else if (!column.nullable()) {
                    throw new IllegalArgumentException(table.tableName() + "." + column.name() + " must not be null");
                }
            }
            out.endMessage();
        }

        private void field(String name, int position, ColumnType type, Object value) {
            out.startField(name, position);
            switch (type) {
                case INT32 -> out.addInteger((Integer) value);
                case INT64 -> out.addLong((Long) value);
                case DOUBLE -> out.addDouble(((Number) value).doubleValue());
                case BOOLEAN -> out.addBoolean((Boolean) value);
                case TEXT -> out.addBinary(binary((String) value));
                case TEXT_LIST -> repeated("list", (List<?>) value, item -> field("element", 0, type.itemType(), item));
                case TEXT_MAP, COUNT_MAP, FIGURE_MAP, HISTOGRAM ->
                    repeated("key_value", ((Map<?, ?>) value).entrySet(), entry -> {
                        field("key", 0, type.keyType(), entry.getKey());
                        field("value", 1, type.itemType(), entry.getValue());
                    });
            }
            out.endField(name, position);
        }

        /** Hosts, routes and frames repeat, and encoding them anew would be most of the work. */
        private Binary binary(String text) {
            int slot = text.hashCode() & (RECENT_TEXTS - 1);
            if (!text.equals(recentTexts[slot])) {
                recentTexts[slot] = text;
                recentBinaries[slot] = Binary.fromConstantByteArray(text.getBytes(StandardCharsets.UTF_8));
            }
            return recentBinaries[slot];
        }

        private <T> void repeated(String name, Collection<T> items, Consumer<T> writeItem) {
            out.startGroup();
            if (!items.isEmpty()) {
                out.startField(name, 0);
                for (T item : items) {
                    out.startGroup();
                    writeItem.accept(item);
                    out.endGroup();
                }
                out.endField(name, 0);
            }
            out.endGroup();
        }
    }
}
