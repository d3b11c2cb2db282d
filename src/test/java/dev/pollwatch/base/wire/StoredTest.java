package dev.pollwatch.base.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.pollwatch.diagnose.evidence.Detector;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class StoredTest {
    @Stored
    record Before(long count, @Nullable String name) {}

    @Stored(version = 2)
    record After(
            long count,
            @Stored.Scrubbed @Nullable String name,
            @Stored.Since(2) List<String> tags,
            boolean seen) {}

    @Stored
    static final class Counter {
        final TreeMap<String, Before> byName = new TreeMap<>();
        int total = 7;
        transient int scratch;
    }

    @Test
    void theBytesAreThoseOfWritingEachFieldInTurn() {
        assertThat(WireWriter.bytesOf(new Before(3, "a")))
                .isEqualTo(WireWriter.encode(
                        out -> out.part(1, fields -> fields.i64(3).optionalText("a"))));
    }

    @Test
    void anEarlierVersionLeavesLaterFieldsEmptyAndLosesItsSecrets() {
        After read = new WireReader(WireWriter.bytesOf(new Before(3, "/a?token=x"))).whole(After.class);

        assertThat(read).isEqualTo(new After(3, "/a?…", List.of(), false));
    }

    @Test
    void aLaterVersionAndCutBytesAreRefused() {
        byte[] bytes = WireWriter.bytesOf(new After(3, null, List.of("x"), true));

        assertThatThrownBy(() -> new WireReader(bytes).whole(Before.class))
                .isInstanceOf(WireException.class)
                .hasMessageContaining("version 2 of Before");
        assertThatThrownBy(() -> new WireReader(bytes, bytes.length - 1).whole(After.class))
                .isInstanceOf(WireException.class);
    }

    @Test
    void stateByNameLetsNewStateJoinAndRefusesWhatItDoesNotKnow() {
        Counter old = new Counter();
        old.byName.put("a", new Before(1, null));
        old.total = 1;
        old.scratch = 1;
        byte[] bytes = WireWriter.encode(out -> out.named(Map.of("old", old)));
        Counter restored = new Counter();
        Counter added = new Counter();

        new WireReader(bytes).named(Map.of("old", restored, "added", added));

        assertThat(restored.byName).isEqualTo(old.byName);
        assertThat(List.of(restored.total, restored.scratch, added.total)).containsExactly(1, 0, 7);
        assertThatThrownBy(() -> new WireReader(bytes).named(Map.of("added", added)))
                .hasMessageContaining("holds old, which this release lacks");
    }

    /** Two fields of one type that change places would still read every stored byte. */
    @Test
    void aLayoutChangesOnlyWithItsVersion() throws IOException {
        Path file = GoldenParts.FOLDER.resolveSibling("layouts.txt");
        List<String> layouts = new ClassFileImporter()
                .importUrl(Stored.class.getProtectionDomain().getCodeSource().getLocation()).stream()
                        .filter(type -> type.isAnnotatedWith(Stored.class))
                        .map(type -> type.getSimpleName() + " " + layoutOf(type.reflect()))
                        .sorted()
                        .toList();
        Set<String> known = new TreeSet<>(Files.readAllLines(file));
        if (Boolean.getBoolean("pollwatch.test.add-golden-parts")) {
            layouts.stream()
                    .filter(layout ->
                            known.stream().noneMatch(old -> old.startsWith(layout.substring(0, layout.indexOf('(')))))
                    .forEach(known::add);
            Files.write(file, known);
        }

        assertThat(known)
                .as("raise the version, and add it with -Dpollwatch.test.add-golden-parts=true")
                .containsAll(layouts);
    }

    private static String layoutOf(Class<?> type) {
        Stored part = type.getAnnotation(Stored.class);
        return Stream.of(type.getDeclaredFields())
                .filter(field -> (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0)
                .map(field -> field.getName() + inside(field.getGenericType()))
                .collect(Collectors.joining(" ", part == null ? "(" : "v" + part.version() + " (", ")"));
    }

    /** The layouts of the classes in a field that have no version and no code of their own. */
    private static String inside(Type type) {
        if (type instanceof ParameterizedType generic) {
            return Stream.of(generic.getActualTypeArguments())
                    .map(StoredTest::inside)
                    .collect(Collectors.joining());
        }
        Class<?> plain = (Class<?>) type;
        boolean isBare = plain.getName().startsWith("dev.pollwatch")
                && !plain.isEnum()
                && !plain.isAnnotationPresent(Stored.class)
                && Stream.of(plain.getDeclaredMethods())
                        .noneMatch(method -> method.getName().equals("write"));
        return isBare ? layoutOf(plain) : "";
    }

    @Test
    void aDetectorThatKeepsStateIsStored() {
        assertThat(new ClassFileImporter()
                        .importPackages("dev.pollwatch.diagnose").stream()
                                .filter(type ->
                                        type.isAssignableTo(Detector.class) && !type.isAnnotatedWith(Stored.class))
                                .map(type -> layoutOf(type.reflect())))
                .containsOnly("()");
    }
}
