package dev.pollwatch.trace;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Counts the times when decoding took a slow path, in cells keyed by what was wanted, what served and the hardware.
 * Nothing that goes wrong in here reaches the decoder.
 */
public final class FallbackTelemetry {
    private static final Logger LOG = LoggerFactory.getLogger(FallbackTelemetry.class);

    private final Mode mode;
    private final StructureKeyProvider keys;
    private final String hardware;
    private final Map<List<String>, Cell> cells = new LinkedHashMap<>();
    private boolean warned;

    /** How much is recorded. */
    public enum Mode {
        OFF,
        /** Only the number of misses. */
        COARSE,
        /** Also bytes, time and an example segment. */
        DETAILED
    }

    /** The misses that share a key. Bytes and time are 0 unless the mode is detailed. */
    public record Cell(String wanted, String fallback, String hardware, long occurrences, long bytes, long timeNs) {}

    public FallbackTelemetry(Mode mode, StructureKeyProvider keys) {
        this.mode = mode;
        this.keys = keys;
        this.hardware = mode == Mode.OFF ? "" : hardwareTag(System::getProperty);
    }

    public static FallbackTelemetry off() {
        return new FallbackTelemetry(Mode.OFF, StructureKeyProvider.NONE);
    }

    /** A tag such as {@code linux-x86_64-64bit}. A part that the JVM does not tell is left out. */
    public static String hardwareTag(Function<String, @Nullable String> properties) {
        StringJoiner tag = new StringJoiner("-");
        for (String property : List.of("os.name", "os.arch", "sun.arch.data.model")) {
            String part = Objects.toString(properties.apply(property), "")
                    .strip()
                    .toLowerCase(Locale.ROOT)
                    .replaceAll(" .*", "");
            if (!part.isEmpty() && !part.equals("unknown")) {
                tag.add(
                        switch (part) {
                            case "amd64" -> "x86_64";
                            case "arm64" -> "aarch64";
                            case "32", "64" -> part + "bit";
                            default -> part;
                        });
            }
        }
        return tag.toString();
    }

    public boolean detailed() {
        return mode == Mode.DETAILED;
    }

    /** Records a miss. What was wanted is named by the provider, from the structure at hand. */
    public void miss(Schema structure, String fallback, long bytes, long timeNs) {
        if (mode == Mode.OFF) {
            return;
        }
        try {
            String wanted = keys.key(structure, hardware);
            if (wanted != null) {
                Cell miss = new Cell(wanted, fallback, hardware, 1, detailed() ? bytes : 0, detailed() ? timeNs : 0);
                cells.merge(List.of(wanted, fallback), miss, FallbackTelemetry::fold);
            }
        } catch (RuntimeException | LinkageError | AssertionError | StackOverflowError e) {
            if (!warned) {
                warned = true;
                LOG.warn("The structure-key provider failed; its misses go unrecorded", e);
            }
        }
    }

    /** Hands over the cells gathered so far, and starts anew. */
    public List<Cell> drain() {
        List<Cell> drained = List.copyOf(cells.values());
        cells.clear();
        return drained;
    }

    private static Cell fold(Cell a, Cell b) {
        return new Cell(
                a.wanted,
                a.fallback,
                a.hardware,
                a.occurrences + b.occurrences,
                a.bytes + b.bytes,
                a.timeNs + b.timeNs);
    }
}
