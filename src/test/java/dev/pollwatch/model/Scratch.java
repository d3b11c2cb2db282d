package dev.pollwatch.model;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.FileUtils;

/** A temporary folder for one try of a property, which JUnit's own cannot serve. */
record Scratch(Path folder) implements Closeable {
    Scratch() throws IOException {
        this(Files.createTempDirectory("pollwatch-test"));
    }

    @Override
    public void close() throws IOException {
        FileUtils.deleteDirectory(folder.toFile());
    }
}
