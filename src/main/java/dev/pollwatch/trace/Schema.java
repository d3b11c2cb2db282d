package dev.pollwatch.trace;

import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;
import java.util.zip.CRC32;

/** The shape of one event type. Field types are the bytes of {@link FieldType}. */
public record Schema(String name, boolean timed, List<Field> fields) {

    /** A named field. */
    public record Field(String name, int type) {}

    /** The name, and a hash that changes when a field's name, type or place does. */
    public String fingerprint() {
        CRC32 hash = new CRC32();
        hash.update(timed ? 1 : 0);
        for (Field field : fields) {
            hash.update(field.name().getBytes(StandardCharsets.UTF_8));
            hash.update(0);
            hash.update(field.type());
        }
        return name + "#" + HexFormat.of().toHexDigits((int) hash.getValue());
    }
}
