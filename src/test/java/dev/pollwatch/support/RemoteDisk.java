package dev.pollwatch.support;

import dev.pollwatch.base.io.Locations;
import java.io.IOException;
import java.net.URI;
import java.util.Arrays;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.local.LocalFileSystem;

/** The local disk under {@code remote:///}, where it is taken for an object store, and watched. */
public final class RemoteDisk extends LocalFileSystem {
    /** Is told of each request, as its verb and path, and may throw or act first. */
    public static volatile MockBucket.Hook onRequest = request -> {};

    /** Flink finds this as a service. */
    public static final class Factory implements FileSystemFactory {
        @Override
        public String getScheme() {
            return "remote";
        }

        @Override
        public FileSystem create(URI uri) {
            return new RemoteDisk();
        }
    }

    public static String uri(java.nio.file.Path folder) {
        return "remote://" + folder;
    }

    @Override
    public URI getUri() {
        return URI.create("remote:///");
    }

    @Override
    public FileStatus[] listStatus(Path folder) throws IOException {
        onRequest.run("list " + folder.getPath());
        FileStatus[] entries = super.listStatus(folder);
        return entries == null
                ? null
                : Arrays.stream(entries)
                        .map(entry -> new Status(
                                Locations.child(folder, entry.getPath().getName()),
                                entry.getLen(),
                                entry.getModificationTime(),
                                entry.isDir()))
                        .toArray(FileStatus[]::new);
    }

    @Override
    public FSDataInputStream open(Path file) throws IOException {
        onRequest.run("open " + file.getPath());
        return super.open(file);
    }

    @Override
    public boolean delete(Path file, boolean recursive) throws IOException {
        onRequest.run("delete " + file.getPath());
        return super.delete(file, recursive);
    }

    private record Status(Path getPath, long getLen, long getModificationTime, boolean isDir) implements FileStatus {
        @Override
        public long getBlockSize() {
            return 0;
        }

        @Override
        public short getReplication() {
            return 1;
        }

        @Override
        public long getAccessTime() {
            return 0;
        }
    }
}
