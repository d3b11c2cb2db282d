package dev.pollwatch.store.parquet;

import com.carrotsearch.hppc.ByteArrayList;
import com.github.luben.zstd.ZstdCompressCtx;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;

/**
 * A map of texts in the row group being written, which Parquet stores as a column of keys and one of values. Both are
 * plain: values such as request ids would burst a dictionary, and zstd takes out what repeats.
 */
final class TextMapChunk implements Chunk {
    private static final int PAGE_BYTES = 1 << 20;
    private static final int CHUNK_BYTES = 16 << 20;

    private final Leaf keys;
    private final Leaf values;

    // For each entry, and for each empty map: whether it continues a row, and whether it is an
    // entry.
    private final ByteArrayList repeated = new ByteArrayList();
    private final ByteArrayList defined = new ByteArrayList();
    private int rows;
    private long finishedBytes;

    private record Page(BytesInput compressed, int plainSize, int levels, int rows) {}

    private record Leaf(ColumnDescriptor descriptor, ByteArrayList texts, List<Page> pages) {
        void add(String text) {
            byte[] utf8 = text.getBytes(StandardCharsets.UTF_8);
            texts.add((byte) utf8.length, (byte) (utf8.length >> 8));
            texts.add((byte) (utf8.length >> 16), (byte) (utf8.length >> 24));
            texts.add(utf8, 0, utf8.length);
        }
    }

    TextMapChunk(ColumnDescriptor keyColumn, ColumnDescriptor valueColumn) {
        keys = new Leaf(keyColumn, new ByteArrayList(), new ArrayList<>());
        values = new Leaf(valueColumn, new ByteArrayList(), new ArrayList<>());
    }

    /** Adds one row's map. */
    void add(List<String> rowKeys, List<String> rowValues) {
        rows++;
        repeated.add((byte) 0);
        defined.add((byte) (rowKeys.isEmpty() ? 0 : 1));
        for (int i = 0; i < rowKeys.size(); i++) {
            if (i > 0) {
                repeated.add((byte) 1);
                defined.add((byte) 1);
            }
            keys.add(rowKeys.get(i));
            values.add(rowValues.get(i));
        }
    }

    @Override
    public boolean isPageFull() {
        return keys.texts.size() + values.texts.size() > PAGE_BYTES;
    }

    @Override
    public boolean isFull() {
        return finishedBytes > CHUNK_BYTES;
    }

    @Override
    public void finishPage(PageEncoder encoder, ZstdCompressCtx zstd) {
        int levels = repeated.size();
        zstd.setLevel(ZstdCodecs.LEVEL);
        for (Leaf leaf : List.of(keys, values)) {
            encoder.reset(levels);
            // The encoder pads levels to a group of eight.
            encoder.levels(Arrays.copyOf(repeated.buffer, levels + Byte.SIZE), levels);
            encoder.levels(Arrays.copyOf(defined.buffer, levels + Byte.SIZE), levels);
            encoder.plain(leaf.texts.buffer, leaf.texts.size());
            byte[] compressed = encoder.compress(zstd);
            leaf.pages.add(new Page(BytesInput.from(compressed), encoder.size(), levels, rows));
            finishedBytes += compressed.length;
            leaf.texts.elementsCount = 0;
        }
        repeated.elementsCount = 0;
        defined.elementsCount = 0;
        rows = 0;
    }

    @Override
    public void writeTo(ParquetFileWriter file, long groupRows) throws IOException {
        for (Leaf leaf : List.of(keys, values)) {
            file.startColumn(
                    leaf.descriptor, leaf.pages.stream().mapToLong(Page::levels).sum(), CompressionCodecName.ZSTD);
            for (Page page : leaf.pages) {
                file.writeDataPage(
                        page.levels,
                        page.plainSize,
                        page.compressed,
                        Statistics.getBuilderForReading(leaf.descriptor.getPrimitiveType())
                                .build(),
                        page.rows,
                        Encoding.RLE,
                        Encoding.RLE,
                        Encoding.PLAIN);
            }
            file.endColumn();
            leaf.pages.clear();
        }
        finishedBytes = 0;
    }
}
