package dev.pollwatch.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;

/** Things outside the checkout that a test needs. */
public final class Outside {
    private Outside() {}

    /** The folder that a system property names. Without one the test is skipped, unless all must run. */
    public static Path folder(String property) {
        String folder = System.getProperty(property, "");
        Programs.require(!folder.isEmpty(), "-D" + property + " names no folder");
        assertThat(Path.of(folder)).isDirectory();
        return Path.of(folder).toAbsolutePath();
    }
}
