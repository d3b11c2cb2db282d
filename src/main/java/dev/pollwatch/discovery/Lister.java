package dev.pollwatch.discovery;

import dev.pollwatch.io.FileTree;
import dev.pollwatch.io.Locations;
import dev.pollwatch.load.Bundle;
import dev.pollwatch.load.SegmentStore;
import dev.pollwatch.segment.Scope;
import dev.pollwatch.segment.SegmentFile;
import dev.pollwatch.segment.SegmentKey;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;
import org.jspecify.annotations.Nullable;

/** Lists the files of one input that look like segments, leaving out folders beyond the scope. */
final class Lister {
    private static final int MAX_DEPTH = 64;

    private final Scope scope;
    private final SegmentStore store;
    private final Consumer<SegmentFile> found;

    /** Files and folders that were passed over, to explain an empty result. */
    int unrelated;

    int pruned;

    Lister(Scope scope, SegmentStore store, Consumer<SegmentFile> found) {
        this.scope = scope;
        this.store = store;
        this.found = found;
    }

    /** Lists all of an input. With {@code recent}, only a bucket's recent folders. */
    void list(String input, @Nullable RecentFolders recent) throws IOException {
        Path path = Locations.resolve(input);
        FileStatus status = status(path, recent != null);
        if (status == null) {
            return;
        }
        if (!status.isDir()) {
            listFile(path, status);
        } else if (Locations.isLocal(path)) {
            walkLocal(Locations.toLocal(path));
        } else {
            walkRemote(path, recent, 0);
        }
    }

    /** Null for a prefix that holds no object yet, in a bucket that exists. */
    static @Nullable FileStatus status(Path path, boolean mayBeEmpty) throws IOException {
        try {
            return path.getFileSystem().getFileStatus(path);
        } catch (FileNotFoundException e) {
            if (!mayBeEmpty || Locations.isLocal(path)) {
                throw e;
            }
            path.getFileSystem().listStatus(new Path(path.toUri().resolve("/")));
            return null;
        }
    }

    /**
     * A file that is named outright is read whatever it is called, unless it is still being
     * written.
     */
    private void listFile(Path path, FileStatus status) throws IOException {
        String location = Locations.show(path);
        SegmentFile file =
                new SegmentFile(
                        location,
                        Locations.isLocal(path) ? path.getName() : location,
                        status.getLen(),
                        status.getModificationTime());
        if (location.endsWith(".active")) {
            unrelated++;
        } else if (Bundle.isBundle(path)) {
            store.bundle(location).list(file).forEach(found);
        } else {
            found.accept(file);
        }
    }

    private void walkLocal(java.nio.file.Path root) throws IOException {
        Files.walkFileTree(
                root,
                Set.of(FileVisitOption.FOLLOW_LINKS),
                MAX_DEPTH,
                new SimpleFileVisitor<>() {
                    @Override
                    public FileVisitResult preVisitDirectory(
                            java.nio.file.Path folder, BasicFileAttributes attributes) {
                        return enters(folder.toString())
                                ? FileVisitResult.CONTINUE
                                : FileVisitResult.SKIP_SUBTREE;
                    }

                    @Override
                    public FileVisitResult visitFile(
                            java.nio.file.Path file, BasicFileAttributes attributes) {
                        if (attributes.isRegularFile()
                                && SegmentKey.isSegmentName(file.getFileName().toString())) {
                            found.accept(
                                    new SegmentFile(
                                            file.toString(),
                                            root.relativize(file).toString(),
                                            attributes.size(),
                                            attributes.lastModifiedTime().toMillis()));
                        } else {
                            unrelated++;
                        }
                        return FileVisitResult.CONTINUE;
                    }

                    @Override
                    public FileVisitResult visitFileFailed(java.nio.file.Path file, IOException e)
                            throws IOException {
                        if (e instanceof NoSuchFileException
                                || e instanceof FileSystemLoopException) {
                            return FileVisitResult.CONTINUE;
                        }
                        throw e;
                    }
                });
    }

    private void walkRemote(Path folder, @Nullable RecentFolders recent, int depth)
            throws IOException {
        String location = Locations.show(folder);
        if (depth > MAX_DEPTH
                || !enters(location)
                || (recent != null && !recent.enters(location))) {
            return;
        }
        LayoutFolder layout = LayoutFolder.parse(location);
        if (layout != null && layout.level() == LayoutFolder.Level.MINUTE) {
            FileTree.walk(folder, this::addRemote);
            return;
        }
        // Newest first, so that a service's newest folder is known before its older ones are
        // judged.
        List<FileStatus> entries = new ArrayList<>(FileTree.children(folder));
        entries.sort(
                Comparator.comparing((FileStatus entry) -> entry.getPath().getName()).reversed());
        for (FileStatus entry : entries) {
            if (entry.isDir()) {
                walkRemote(entry.getPath(), recent, depth + 1);
            } else {
                addRemote(entry);
            }
        }
    }

    private void addRemote(FileStatus file) {
        if (SegmentKey.isSegmentName(file.getPath().getName())) {
            String location = Locations.show(file.getPath());
            found.accept(
                    new SegmentFile(location, location, file.getLen(), file.getModificationTime()));
        } else {
            unrelated++;
        }
    }

    private boolean enters(String folder) {
        if (holdsResults(folder)) {
            return false;
        }
        LayoutFolder layout = scope.equals(Scope.ALL) ? null : LayoutFolder.parse(folder);
        boolean enters = layout == null || layout.mayBeIn(scope);
        pruned += enters ? 0 : 1;
        return enters;
    }

    /**
     * The viewer's output, dump manifests and our own tables may share the bucket, and be large.
     */
    private static boolean holdsResults(String folder) {
        int slash = folder.lastIndexOf('/');
        String name = folder.substring(slash + 1);
        return name.equals("flamegraph-data")
                || name.equals("_pollwatch")
                || (name.startsWith("date=")
                        && folder.startsWith("service=", folder.lastIndexOf('/', slash - 1) + 1));
    }
}
