package dev.pollwatch.trace;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.pollwatch.base.text.Json;
import java.io.IOException;
import java.io.Writer;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** Prints every event of a trace as a JSON line, in file order, with pooled values resolved. */
public final class JsonDump {
    private final Cursor in;
    private final Frames frames;
    private final JsonGenerator json;

    private JsonDump(byte[] data, int length, long memoryLimitBytes, JsonGenerator json) {
        this.in = new Cursor(data, 0, length);
        this.frames = new Frames(in, new MemoryBudget(memoryLimitBytes), reader -> EventCollector.IGNORE);
        this.json = json;
    }

    /** Prints up to the first bad frame, and returns what is wrong with it. */
    public static @Nullable Damage print(byte[] data, int length, long memoryLimitBytes, Writer out)
            throws IOException {
        Damage refusal = Frames.checkStart(data, length);
        if (refusal != null) {
            return refusal;
        }
        try (JsonGenerator json = Json.generator(out)) {
            return new JsonDump(data, length, memoryLimitBytes, json).printFrames();
        }
    }

    private @Nullable Damage printFrames() throws IOException {
        while (in.position < in.limit) {
            int frameStart = in.position;
            try {
                int tag = in.u8();
                if (tag == Frames.EVENT) {
                    printEvent(frames.beginEvent());
                } else {
                    frames.apply(tag);
                }
            } catch (TraceException e) {
                return e.at(frameStart);
            }
        }
        return null;
    }

    private void printEvent(EventReader reader) throws IOException {
        Cursor fields = in.at(in.position);
        // Checks the whole frame first, so that no half line is printed.
        reader.read(in);
        json.writeStartObject();
        json.writeStringField("event", reader.schema.name());
        json.writeFieldName("timestamp_ns");
        json.writeNumber(Long.toUnsignedString(frames.timeBase));
        for (Schema.Field field : reader.schema.fields()) {
            boolean taken = field.name().equals("event") || field.name().equals("timestamp_ns");
            json.writeFieldName(taken ? "field." + field.name() : field.name());
            printValue(fields, field.type());
        }
        json.writeEndObject();
        json.writeRaw('\n');
    }

    private void printValue(Cursor from, int type) throws IOException {
        if (!from.present(type)) {
            json.writeNull();
            return;
        }
        switch (FieldType.base(type)) {
            case FieldType.I64 -> json.writeNumber(from.u64());
            case FieldType.F64 -> json.writeNumber(Double.longBitsToDouble(from.u64()));
            case FieldType.BOOL -> json.writeBoolean(from.u8() != 0);
            case FieldType.STRING -> json.writeString(from.text(from.u32()));
            case FieldType.POOLED_STRING -> json.writeString(frames.pooledString((int) from.u32()));
            case FieldType.BYTES -> {
                int start = from.skip(from.u32());
                json.writeString(HexFormat.of().formatHex(from.data, start, from.position));
            }
            case FieldType.STACK -> printStack(from);
            case FieldType.POOLED_STACK -> {
                int position = frames.stackPosition((int) from.u32());
                if (position < 0) {
                    json.writeString(Frames.UNRESOLVED);
                } else {
                    printStack(from.at(position));
                }
            }
            case FieldType.LIST, FieldType.MAP, FieldType.STRING_MAP -> printItems(from, FieldType.base(type));
            default -> json.writeNumber(Long.toUnsignedString(from.value(type, 0)));
        }
    }

    private void printStack(Cursor from) throws IOException {
        json.writeStartArray();
        for (long address : from.addresses()) {
            json.writeNumber(Long.toUnsignedString(address));
        }
        json.writeEndArray();
    }

    /** A map is a list of pairs, since its keys may repeat and need not be text. */
    private void printItems(Cursor from, int container) throws IOException {
        json.writeStartArray();
        for (long left = from.u32(); left > 0; left--) {
            if (container == FieldType.LIST) {
                printValue(from, from.typeByte());
            } else {
                json.writeStartArray();
                printValue(from, container == FieldType.MAP ? from.typeByte() : FieldType.STRING);
                printValue(from, container == FieldType.MAP ? from.typeByte() : FieldType.STRING);
                json.writeEndArray();
            }
        }
        json.writeEndArray();
    }
}
