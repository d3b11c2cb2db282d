package dev.pollwatch.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Part of the recorded fleet: a host with a stuck worker, and one that restarts. */
public final class SmallFleet {
    private static final Path FLEET = Path.of("testdata", "fleet");

    private SmallFleet() {}

    /** The keys, in the order in which their segments opened. */
    public static List<String> keys() throws IOException {
        try (Stream<Path> files = Files.walk(FLEET)) {
            return files.filter(Files::isRegularFile)
                    .sorted(Comparator.comparing(Path::getFileName).thenComparing(Comparator.naturalOrder()))
                    .map(file -> FLEET.relativize(file).toString())
                    .filter(key -> key.contains("web-4") || key.contains("web-6"))
                    .toList();
        }
    }

    public static void upload(List<String> keys, MockBucket bucket) throws IOException {
        for (String key : keys) {
            bucket.put(key, Files.readAllBytes(FLEET.resolve(key)), System.currentTimeMillis());
        }
    }

    public static Path copy(List<String> keys, Path folder) throws IOException {
        for (String key : keys) {
            Files.createDirectories(folder.resolve(key).getParent());
            Files.copy(FLEET.resolve(key), folder.resolve(key));
        }
        return folder;
    }
}
