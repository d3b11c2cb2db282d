package dev.pollwatch.query.profile;

import dev.pollwatch.base.text.Human;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * pprof's gzipped {@code profile.proto}. Its few fields need only varints and nested messages, so they are written
 * directly. Each function has one location, with the same id.
 */
public final class Pprof {
    private static final int SAMPLE_TYPE = 1;
    private static final int SAMPLE = 2;
    private static final int MAPPING = 3;
    private static final int LOCATION = 4;
    private static final int FUNCTION = 5;
    private static final int STRING_TABLE = 6;
    private static final int MAPPING_ID = 1;

    private final Message message = new Message();
    private final Map<String, Integer> strings = new HashMap<>();
    private final Map<String, Integer> functions = new HashMap<>();

    private Pprof() {}

    /** Writes a profile, and leaves the stream open. */
    public static void write(Profile profile, OutputStream out) throws IOException {
        GZIPOutputStream gzip = new GZIPOutputStream(out);
        new Pprof().encode(profile).bytes.writeTo(gzip);
        gzip.finish();
        gzip.flush();
    }

    private Message encode(Profile profile) {
        string(""); // The format reserves index 0 for it.

        message.nested(
                SAMPLE_TYPE,
                new Message()
                        .number(/* type */ 1, string(profile.source().type))
                        .number(/* unit */ 2, string(profile.source().unit)));
        // Saying that the names are there keeps pprof from looking for a binary.
        message.nested(MAPPING, new Message().number(/* id */ 1, MAPPING_ID).number(/* has_functions */ 7, 1));
        for (Profile.Stack stack : profile.stacks()) {
            Message sample = new Message();
            for (String frame : stack.frames()) {
                sample.number(/* location_id */ 1, function(frame));
            }
            sample.number(/* value */ 2, stack.samples());
            label(sample, "spawn_loc", stack.spawnLoc());
            label(sample, "route", stack.route());
            message.nested(SAMPLE, sample);
        }
        return message;
    }

    private void label(Message sample, String key, @Nullable String value) {
        if (value != null) {
            sample.nested(
                    /* label */ 3,
                    new Message().number(/* key */ 1, string(key)).number(/* str */ 2, string(value)));
        }
    }

    private int function(String name) {
        Integer known = functions.get(name);
        if (known != null) {
            return known;
        }
        int id = functions.size() + 1;
        functions.put(name, id);
        message.nested(FUNCTION, new Message().number(/* id */ 1, id).number(/* name */ 2, string(name)));
        message.nested(
                LOCATION,
                new Message()
                        .number(/* id */ 1, id)
                        .number(/* mapping_id */ 2, MAPPING_ID)
                        .nested(/* line */ 4, new Message().number(/* function_id */ 1, id)));
        return id;
    }

    private int string(String text) {
        Integer known = strings.get(text);
        if (known != null) {
            return known;
        }
        int index = strings.size();
        strings.put(text, index);
        // pprof prints names to the terminal as they are.
        message.delimited(STRING_TABLE, Human.printable(text).getBytes(StandardCharsets.UTF_8));
        return index;
    }

    /** A protobuf message. Its fields may come in any order. */
    private static final class Message {
        private static final int LENGTH_DELIMITED = 2;

        private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

        Message number(int field, long value) {
            varint((long) field << 3);
            varint(value);
            return this;
        }

        Message nested(int field, Message nested) {
            return delimited(field, nested.bytes.toByteArray());
        }

        Message delimited(int field, byte[] content) {
            varint(((long) field << 3) | LENGTH_DELIMITED);
            varint(content.length);
            bytes.writeBytes(content);
            return this;
        }

        private void varint(long value) {
            long rest = value;
            while ((rest & ~0x7FL) != 0) {
                bytes.write((int) (rest & 0x7F) | 0x80);
                rest >>>= 7;
            }
            bytes.write((int) rest);
        }
    }
}
