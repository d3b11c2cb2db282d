package dev.pollwatch.table;

import com.carrotsearch.hppc.LongIntHashMap;
import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.jspecify.annotations.Nullable;

/**
 * One flat column of the row group being written: the values of its open page, its finished pages
 * and its dictionary. Times are delta-coded, and everything else but booleans has a dictionary.
 */
final class ColumnChunk {

    private static final int CACHED_CODES = 1024;
    private static final int NULL_CODE = -1;
    private static final int UNKNOWN_CODE = -2;

    private final ColumnDescriptor descriptor;
    private final ColumnType type;
    private final boolean deltaCoded;
    private final List<Page> pages = new ArrayList<>();
    private final LongIntHashMap numberCodes = new LongIntHashMap();
    private final Map<String, Integer> textCodes = new HashMap<>();
    private final ByteArrayOutputStream dictionary = new ByteArrayOutputStream();
    private final int[] cachedCodes = new int[CACHED_CODES];
    private long[] values = new long[0];
    private long[] defined = new long[0];
    private int valueCount;
    private int rowCount;

    private record Page(byte[] compressed, int plainSize, int rows, Statistics<?> statistics) {}

    ColumnChunk(Column column, ColumnDescriptor descriptor) {
        this.descriptor = descriptor;
        this.type = column.type();
        this.deltaCoded = column.name().endsWith("_ns") && !column.name().equals("clock_offset_ns");
    }

    /** Adds numbers, or booleans as 0 and 1. */
    void add(long[] source, int count) {
        int from = valueCount;
        reserve(count);
        System.arraycopy(source, 0, values, from, count);
        markDefined(count, 1);
        valueCount += count;
        encodeNumbers(from);
    }

    /**
     * The same, with a null where a row has none of the wanted flags. Nulls come at random, so no
     * branch.
     */
    void addWhere(long[] source, int[] flags, int wanted, int count) {
        reserve(count);
        int from = valueCount;
        int kept = from;
        for (int i = 0; i < count; i++) {
            int present = -(flags[i] & wanted) >>> 31;
            values[kept] = source[i];
            defined[rowCount + i] = present;
            kept += present;
        }
        valueCount = kept;
        rowCount += count;
        encodeNumbers(from);
    }

    /**
     * Adds texts by numbers that are not negative, asking for each small number's text only once.
     */
    void addTexts(long[] numbers, int count, IntFunction<@Nullable String> textOf) {
        if (isConstant(numbers, 0, count)) {
            repeat(textOf.apply((int) numbers[0]), count);
            return;
        }
        reserve(count);
        Arrays.fill(cachedCodes, UNKNOWN_CODE);
        int kept = valueCount;
        for (int i = 0; i < count; i++) {
            int number = (int) numbers[i];
            int code = number < CACHED_CODES ? cachedCodes[number] : UNKNOWN_CODE;
            if (code == UNKNOWN_CODE) {
                String text = textOf.apply(number);
                code = text == null ? NULL_CODE : code(text);
                if (number < CACHED_CODES) {
                    cachedCodes[number] = code;
                }
            }
            int present = ~code >>> 31;
            values[kept] = code;
            defined[rowCount + i] = present;
            kept += present;
        }
        valueCount = kept;
        rowCount += count;
    }

    void repeat(@Nullable String text, int count) {
        reserve(count);
        if (text != null) {
            Arrays.fill(values, valueCount, valueCount + count, code(text));
            valueCount += count;
        }
        markDefined(count, text == null ? 0 : 1);
    }

    int dictionaryBytes() {
        return dictionary.size();
    }

    void finishPage(PageEncoder encoder, ZstdCompressCtx zstd) {
        encoder.reset(rowCount);
        if (isOptional()) {
            encoder.levels(defined, rowCount);
        }
        Statistics<?> statistics =
                Statistics.getBuilderForReading(descriptor.getPrimitiveType()).build();
        if (deltaCoded) {
            encoder.deltas(values, valueCount);
            statistics = range();
        } else if (type == ColumnType.BOOLEAN) {
            encoder.bits(values, valueCount);
        } else {
            encoder.codes(values, valueCount, dictionarySize());
        }
        pages.add(
                new Page(
                        compress(encoder.bytes(), encoder.size(), zstd),
                        encoder.size(),
                        rowCount,
                        statistics));
        valueCount = 0;
        rowCount = 0;
    }

    void writeTo(ParquetFileWriter file, long rows, ZstdCompressCtx zstd) throws IOException {
        file.startColumn(descriptor, rows, CompressionCodecName.ZSTD);
        Encoding encoding =
                deltaCoded
                        ? Encoding.DELTA_BINARY_PACKED
                        : type == ColumnType.BOOLEAN ? Encoding.PLAIN : Encoding.RLE_DICTIONARY;
        if (encoding == Encoding.RLE_DICTIONARY) {
            if (dictionarySize() == 0) {
                // Some readers refuse an empty dictionary, even for a column of nulls.
                dictionary.writeBytes(
                        new byte[type == ColumnType.INT64 ? Long.BYTES : Integer.BYTES]);
            }
            BytesInput entries =
                    BytesInput.from(compress(dictionary.toByteArray(), dictionary.size(), zstd));
            file.writeDictionaryPage(
                    new DictionaryPage(
                            entries,
                            dictionary.size(),
                            Math.max(dictionarySize(), 1),
                            Encoding.PLAIN));
        }
        for (Page page : pages) {
            file.writeDataPage(
                    page.rows,
                    page.plainSize,
                    BytesInput.from(page.compressed),
                    page.statistics,
                    page.rows,
                    Encoding.RLE,
                    Encoding.RLE,
                    encoding);
        }
        file.endColumn();
        pages.clear();
        numberCodes.clear();
        textCodes.clear();
        dictionary.reset();
    }

    static boolean isConstant(long[] values, int from, int to) {
        return to > from && Arrays.equals(values, from, to - 1, values, from + 1, to);
    }

    private void markDefined(int count, int level) {
        if (isOptional()) {
            Arrays.fill(defined, rowCount, rowCount + count, level);
        }
        rowCount += count;
    }

    private void encodeNumbers(int from) {
        if (deltaCoded || type == ColumnType.BOOLEAN || from == valueCount) {
            return;
        }
        if (isConstant(values, from, valueCount)) {
            Arrays.fill(values, from, valueCount, code(values[from]));
            return;
        }
        for (int i = from; i < valueCount; i++) {
            values[i] = code(values[i]);
        }
    }

    private int code(long number) {
        int slot = numberCodes.indexOf(number);
        if (numberCodes.indexExists(slot)) {
            return numberCodes.indexGet(slot);
        }
        numberCodes.indexInsert(slot, number, numberCodes.size());
        dictionary.write(
                littleEndian(number), 0, type == ColumnType.INT64 ? Long.BYTES : Integer.BYTES);
        return numberCodes.size() - 1;
    }

    private int code(String text) {
        return textCodes.computeIfAbsent(
                text,
                unseen -> {
                    byte[] utf8 = text.getBytes(StandardCharsets.UTF_8);
                    dictionary.write(littleEndian(utf8.length), 0, Integer.BYTES);
                    dictionary.writeBytes(utf8);
                    return textCodes.size();
                });
    }

    private Statistics<?> range() {
        Statistics<?> statistics = Statistics.createStats(descriptor.getPrimitiveType());
        statistics.incrementNumNulls(rowCount - valueCount);
        long least = Long.MAX_VALUE;
        long most = Long.MIN_VALUE;
        for (int i = 0; i < valueCount; i++) {
            least = Math.min(least, values[i]);
            most = Math.max(most, values[i]);
        }
        if (valueCount > 0) {
            statistics.updateStats(least);
            statistics.updateStats(most);
        }
        return statistics;
    }

    private int dictionarySize() {
        return numberCodes.size() + textCodes.size();
    }

    private boolean isOptional() {
        return descriptor.getMaxDefinitionLevel() > 0;
    }

    private void reserve(int count) {
        if (rowCount + count > values.length) {
            values = Arrays.copyOf(values, (rowCount + count) * 5 / 4);
            defined = Arrays.copyOf(defined, values.length);
        }
    }

    private static byte[] littleEndian(long number) {
        return ByteBuffer.allocate(Long.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(number)
                .array();
    }

    private static byte[] compress(byte[] plain, int size, ZstdCompressCtx zstd) {
        byte[] compressed = new byte[(int) Zstd.compressBound(size)];
        return Arrays.copyOf(
                compressed,
                zstd.compressByteArray(compressed, 0, compressed.length, plain, 0, size));
    }
}
