package dev.pollwatch.parquet;

import com.carrotsearch.hppc.LongIntHashMap;
import com.github.luben.zstd.Zstd;
import dev.pollwatch.table.ColumnType;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DictionaryPage;

/** The distinct numbers or texts of one column chunk, in Parquet's plain encoding. */
final class ColumnDictionary {
    private final int numberBytes;
    private final LongIntHashMap numberCodes = new LongIntHashMap();
    private final Map<String, Integer> textCodes = new HashMap<>();
    private final ByteArrayOutputStream entries = new ByteArrayOutputStream();
    private final ByteBuffer number =
            ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);

    ColumnDictionary(ColumnType type) {
        numberBytes = type == ColumnType.INT64 ? Long.BYTES : Integer.BYTES;
    }

    int code(long value) {
        int slot = numberCodes.indexOf(value);
        if (numberCodes.indexExists(slot)) {
            return numberCodes.indexGet(slot);
        }
        numberCodes.indexInsert(slot, value, numberCodes.size());
        writeNumber(value);
        return numberCodes.size() - 1;
    }

    int code(String text) {
        return textCodes.computeIfAbsent(
                text,
                unseen -> {
                    byte[] utf8 = text.getBytes(StandardCharsets.UTF_8);
                    writeNumber(utf8.length);
                    entries.writeBytes(utf8);
                    return textCodes.size();
                });
    }

    int size() {
        return numberCodes.size() + textCodes.size();
    }

    int sizeInBytes() {
        return entries.size();
    }

    /** Returns the compressed page, and starts anew. */
    DictionaryPage takePage() {
        if (size() == 0) {
            // Some readers refuse an empty dictionary, even for a column of nulls.
            writeNumber(0);
        }
        DictionaryPage page =
                new DictionaryPage(
                        BytesInput.from(Zstd.compress(entries.toByteArray(), ZstdCodecs.LEVEL)),
                        entries.size(),
                        Math.max(size(), 1),
                        Encoding.PLAIN);
        numberCodes.clear();
        textCodes.clear();
        entries.reset();
        return page;
    }

    private void writeNumber(long value) {
        entries.write(number.putLong(0, value).array(), 0, numberBytes);
    }
}
