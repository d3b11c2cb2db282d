package dev.pollwatch.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.store.output.PartitionFilter;
import dev.pollwatch.store.output.TableListing;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.RemoteDisk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileCacheTest {
    @TempDir
    Path remote;

    @TempDir
    Path cache;

    private List<Path> fetch() {
        OutputFolder out = new OutputFolder(RemoteDisk.uri(remote));
        return new FileCache(cache, out, leftOut -> {})
                .fetch(Table.SEGMENTS, TableListing.files(out, Table.SEGMENTS, PartitionFilter.ALL, leftOut -> {}));
    }

    @Test
    void aFileIsCopiedOnceAndAgainWhenItIsReplaced() throws IOException {
        String partition = "service=a%2Fb/date=2026-01-05/hour=10";
        Path file =
                Files.createDirectories(remote.resolve("segments/" + partition)).resolve("part-0.parquet");
        Files.writeString(file, "first");
        Path copy = fetch().get(0);
        assertThat(copy).startsWith(cache).hasContent("first").endsWith(Path.of(partition, "part-0.parquet"));

        FileTime copied = Files.getLastModifiedTime(copy);
        Files.setLastModifiedTime(Files.writeString(copy, "FIRST"), copied);
        assertThat(fetch().get(0)).as("not fetched again").hasContent("FIRST");

        Files.setLastModifiedTime(Files.writeString(file, "other"), FileTime.fromMillis(copied.toMillis() + 1000));
        assertThat(fetch().get(0)).hasContent("other");

        Files.delete(file);
        assertThat(fetch()).isEmpty();
    }
}
