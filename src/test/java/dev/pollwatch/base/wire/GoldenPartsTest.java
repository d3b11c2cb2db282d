package dev.pollwatch.base.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import java.util.TreeSet;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds each part of keyed state to bytes that were really written. */
class GoldenPartsTest {
    private static final String ADD = "pollwatch.test.add-golden-parts";
    private static final String FILES = "dev.pollwatch.base.wire.GoldenParts#files";

    /** The source's and the monitor's parts are held by the savepoint in {@code Format2Test}. */
    private static final String KEYED_PACKAGES = ".*\\.(trace|summary|rebuild|diagnose(?!.verdict)|stages)\\b.*";

    @BeforeAll
    static void addOnRequest() throws IOException {
        if (Boolean.getBoolean(ADD)) {
            GoldenParts.addMissing();
        }
    }

    @ParameterizedTest
    @MethodSource(FILES)
    void aValueIsReadWholeAndALayoutChangesOnlyWithItsVersion(Path file) throws IOException {
        byte[] stored = GoldenParts.bytesOf(file);

        GoldenParts.Restored restored = GoldenParts.restore(GoldenParts.operatorOf(file), stored);

        byte[] written = WireWriter.bytesOf(restored.value());
        GoldenParts.Restored again = GoldenParts.restore(GoldenParts.operatorOf(file), written);
        assertThat(again.allCurrent()).isTrue();
        // A value from before a part's last version, or from before a detector, gains bytes.
        if (restored.allCurrent()
                && restored.offsets().keySet().containsAll(again.offsets().keySet())) {
            // Hash maps are written in any order, and a history drops the time of its first entry.
            assertThat(written.length).isEqualTo(stored.length);
        }
    }

    @ParameterizedTest
    @MethodSource(FILES)
    void aNewerVersionOfAnyPartIsRefusedByName(Path file) throws IOException {
        String operator = GoldenParts.operatorOf(file);
        byte[] stored = GoldenParts.bytesOf(file);

        GoldenParts.restore(operator, stored).offsets().forEach((part, offset) -> {
            byte[] newer = stored.clone();
            newer[offset] = 99;
            assertThatThrownBy(() -> GoldenParts.restore(operator, newer))
                    .isInstanceOf(WireException.class)
                    .hasMessageContaining("version 99 of " + part.owner().getSimpleName());
        });
    }

    @Test
    void everyPartHasBytesInItsCurrentVersion() throws Exception {
        Set<GoldenParts.Part> stored = new HashSet<>();
        for (Path file : GoldenParts.files()) {
            stored.addAll(GoldenParts.restore(GoldenParts.operatorOf(file), GoldenParts.bytesOf(file))
                    .offsets()
                    .keySet());
        }

        Set<String> missing = new TreeSet<>();
        for (var type : new ClassFileImporter()
                .importUrl(
                        WireReader.class.getProtectionDomain().getCodeSource().getLocation())) {
            int version = type.getPackageName().matches(KEYED_PACKAGES) ? versionOf(type.reflect()) : 0;
            if (version > 0) {
                GoldenParts.Part part = new GoldenParts.Part(type.reflect(), version);
                if (!stored.contains(part)) {
                    missing.add(part.toString());
                }
            }
        }

        assertThat(missing).as("parts to add with -D" + ADD + "=true").isEmpty();
    }

    private static int versionOf(Class<?> type) throws IllegalAccessException {
        Stored stored = type.getAnnotation(Stored.class);
        Field version = FieldUtils.getDeclaredField(type, "VERSION", true);
        return stored != null ? stored.version() : version != null ? version.getInt(null) : 0;
    }
}
