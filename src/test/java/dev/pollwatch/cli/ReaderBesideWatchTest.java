package dev.pollwatch.cli;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@link S3IT} does the same in a bucket. */
@Tag("slow")
class ReaderBesideWatchTest {
    @Test
    void noSumFallsBesideAWatch(@TempDir Path folder) throws Exception {
        new ReaderBesideWatch(folder, folder.resolve("out").toString()).run(List.of());
    }
}
