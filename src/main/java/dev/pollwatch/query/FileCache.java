package dev.pollwatch.query;

import dev.pollwatch.io.Locations;
import dev.pollwatch.output.OutputFolder;
import dev.pollwatch.table.Table;
import dev.pollwatch.text.UsageException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.flink.core.fs.FileStatus;

/**
 * Local copies of a remote output's files, since DuckDB would need an extension and its own
 * credentials to read them in place. Several commands may share one cache at a time.
 */
final class FileCache {
    private static final int DOWNLOAD_THREADS = 8;

    private final Path folder;

    FileCache(Path cacheRoot, OutputFolder out) {
        this.folder =
                cacheRoot
                        .toAbsolutePath()
                        .resolve(DigestUtils.sha256Hex(out.toString()).substring(0, 16));
    }

    /** Downloads the files that have no current copy, and returns the copies of all. */
    List<Path> fetch(Table table, List<TableFile> files) {
        ExecutorService downloads = Executors.newFixedThreadPool(DOWNLOAD_THREADS);
        try {
            List<CompletableFuture<Path>> copies =
                    files.stream()
                            .map(
                                    file ->
                                            CompletableFuture.supplyAsync(
                                                    () -> copy(table, file), downloads))
                            .toList();
            return copies.stream().map(CompletableFuture::join).toList();
        } finally {
            downloads.shutdownNow();
        }
    }

    private Path copy(Table table, TableFile file) {
        FileStatus remote = file.status();
        Path copy = folder.resolve(table.tableName()).resolve(file.relativePath());
        try {
            if (!isCurrent(copy, remote)) {
                download(remote, copy);
            }
            return copy;
        } catch (IOException e) {
            throw new UsageException(
                    "cannot copy to "
                            + folder
                            + ": "
                            + Locations.unusable(remote.getPath(), e).getMessage());
        }
    }

    private static boolean isCurrent(Path copy, FileStatus remote) throws IOException {
        return Files.exists(copy)
                && Files.size(copy) == remote.getLen()
                && Files.getLastModifiedTime(copy).toMillis() == remote.getModificationTime();
    }

    private static void download(FileStatus remote, Path copy) throws IOException {
        Files.createDirectories(copy.getParent());
        Path draft = copy.resolveSibling("." + UUID.randomUUID());
        try (InputStream in = remote.getPath().getFileSystem().open(remote.getPath())) {
            Files.copy(in, draft);
            Files.setLastModifiedTime(draft, FileTime.fromMillis(remote.getModificationTime()));
            Files.move(draft, copy, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
        }
    }
}
