package dev.pollwatch.segment;

import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A listed file, or a member of a bundle.
 *
 * @param location a local path or a URI; for a member, the bundle's
 * @param key how tables and messages name it
 * @param problem why a bundle could not be listed to its end, on the entry that stands for the rest
 */
public record SegmentFile(
        String location,
        @Nullable String member,
        String key,
        long sizeBytes,
        long modifiedMs,
        @Nullable String problem) {
    private static final int VERSION = 1;

    public SegmentFile(String location, String key, long sizeBytes, long modifiedMs) {
        this(location, null, key, sizeBytes, modifiedMs, null);
    }

    public SegmentKey parseKey() {
        return SegmentKey.parse(member == null ? location : location + "/" + member);
    }

    public boolean isLocal() {
        return !location.contains("://") || location.startsWith("/");
    }

    public boolean isGzipByName() {
        return (member == null ? location : member).endsWith(".gz");
    }

    /** The {@code .bin.gz} that the recorder replaces this {@code .bin} with, or the reverse. */
    public SegmentFile twin() {
        UnaryOperator<String> rename =
                name -> isGzipByName() ? name.substring(0, name.length() - 3) : name + ".gz";
        return new SegmentFile(
                member == null ? rename.apply(location) : location,
                member == null ? null : rename.apply(member),
                rename.apply(key),
                sizeBytes,
                modifiedMs,
                null);
    }

    public void write(WireWriter out) {
        out.part(
                VERSION,
                fields ->
                        fields.text(location)
                                .optionalText(member)
                                .text(key)
                                .i64(sizeBytes)
                                .i64(modifiedMs)
                                .optionalText(problem));
    }

    public static SegmentFile read(WireReader in) {
        return in.part(
                SegmentFile.class,
                VERSION,
                version ->
                        new SegmentFile(
                                in.text(),
                                in.optionalText(),
                                in.text(),
                                in.i64(),
                                in.i64(),
                                in.optionalText()));
    }
}
