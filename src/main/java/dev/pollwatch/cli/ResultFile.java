package dev.pollwatch.cli;

import dev.pollwatch.base.io.Locations;
import dev.pollwatch.base.text.UsageException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A file that the user named for a command's result. */
final class ResultFile {
    private ResultFile() {}

    static void write(Path file, byte[] content) {
        try {
            Files.write(file, content);
        } catch (IOException e) {
            throw new UsageException("cannot write "
                    + Locations.unusable(Locations.resolve(file.toString()), e).getMessage());
        }
    }
}
