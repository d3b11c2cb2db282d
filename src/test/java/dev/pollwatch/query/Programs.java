package dev.pollwatch.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the programs that some tests need. */
public final class Programs {
    private Programs() {}

    /**
     * Skips the test if the program is not on the PATH, or fails it under {@code
     * pollwatch.test.all}.
     */
    public static Path require(String name) {
        Optional<Path> program =
                Stream.of(System.getenv("PATH").split(File.pathSeparator))
                        .map(folder -> Path.of(folder, name))
                        .filter(Files::isExecutable)
                        .findFirst();
        if (Boolean.getBoolean("pollwatch.test.all")) {
            assertThat(program).as(name + " on the PATH").isPresent();
        }
        assumeTrue(program.isPresent(), name + " is not on the PATH");
        return program.orElseThrow();
    }
}
