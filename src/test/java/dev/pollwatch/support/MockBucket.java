package dev.pollwatch.support;

import dev.pollwatch.base.io.Locations;
import java.io.ByteArrayOutputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.core.fs.BlockLocation;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.state.memory.ByteStreamStateHandle;

/** An object store in memory, under {@code mock://NAME}, that can be counted, held up and broken. */
public final class MockBucket extends FileSystem {
    private static final Map<String, MockBucket> BUCKETS = new ConcurrentHashMap<>();

    /** Requests for listings, and the entries that they returned. */
    public final AtomicLong listingCost = new AtomicLong();

    /** Is told of each key that is listed or opened, and may throw or block. */
    public volatile Hook onList = key -> {};

    public volatile Hook onOpen = key -> {};

    private final String name;
    private final ConcurrentSkipListMap<String, Stored> objects = new ConcurrentSkipListMap<>();

    /** Runs before a request. */
    public interface Hook {
        void run(String key) throws IOException;
    }

    private record Stored(byte[] bytes, long modifiedMs) {}

    /** Flink finds this as a service. */
    public static final class Factory implements FileSystemFactory {
        @Override
        public String getScheme() {
            return "mock";
        }

        @Override
        public FileSystem create(URI uri) {
            return named(uri.getAuthority());
        }
    }

    private MockBucket(String name) {
        this.name = name;
    }

    public static MockBucket named(String name) {
        return BUCKETS.computeIfAbsent(name, MockBucket::new);
    }

    public static MockBucket create() {
        return named("bucket-" + UUID.randomUUID());
    }

    public String uri() {
        return "mock://" + name + "/traces";
    }

    public void put(String key, byte[] bytes, long modifiedMs) {
        objects.put("/traces/" + key, new Stored(bytes, modifiedMs));
    }

    public void remove(String key) {
        objects.remove("/traces/" + key);
    }

    @Override
    public FileStatus getFileStatus(Path path) throws IOException {
        String key = path.toUri().getPath();
        Stored stored = objects.get(key);
        if (stored == null && below(key).isEmpty()) {
            throw new FileNotFoundException(path.toString());
        }
        return new Status(path, stored);
    }

    @Override
    public FileStatus[] listStatus(Path folder) throws IOException {
        String prefix = folder.toUri().getPath().replaceFirst("/$", "");
        onList.run(prefix);
        List<FileStatus> entries = new ArrayList<>();
        NavigableMap<String, Stored> below = below(prefix);
        for (String key = below.isEmpty() ? null : below.firstKey(); key != null; ) {
            String child = key.substring(prefix.length() + 1).split("/")[0];
            entries.add(new Status(Locations.child(folder, child), objects.get(prefix + "/" + child)));
            key = below.higherKey(key.equals(prefix + "/" + child) ? key : prefix + "/" + child + "/\uffff");
        }
        listingCost.addAndGet(1 + entries.size());
        return entries.toArray(FileStatus[]::new);
    }

    @Override
    public FSDataInputStream open(Path path) throws IOException {
        onOpen.run(path.toUri().getPath());
        Stored stored = objects.get(path.toUri().getPath());
        if (stored == null) {
            throw new FileNotFoundException(path.toString());
        }
        return new ByteStreamStateHandle(name, stored.bytes).openInputStream();
    }

    /** Whether a hook was called to read a whole segment, and not to look at its head. */
    public static boolean isLoading() {
        return Thread.currentThread().getName().startsWith("pollwatch-loader");
    }

    private NavigableMap<String, Stored> below(String folder) {
        return objects.subMap(folder + "/", folder + "0");
    }

    @Override
    public FSDataInputStream open(Path path, int bufferSize) throws IOException {
        return open(path);
    }

    @Override
    public URI getUri() {
        return URI.create("mock://" + name);
    }

    @Override
    public Path getWorkingDirectory() {
        return new Path(getUri());
    }

    @Override
    public Path getHomeDirectory() {
        return new Path(getUri());
    }

    @Override
    public boolean isDistributedFS() {
        return true;
    }

    @Override
    public BlockLocation[] getFileBlockLocations(FileStatus file, long start, long length) {
        return new BlockLocation[0];
    }

    @Override
    public boolean delete(Path path, boolean recursive) {
        throw new UnsupportedOperationException();
    }

    @Override
    public boolean mkdirs(Path path) {
        return true;
    }

    @Override
    public FSDataOutputStream create(Path path, WriteMode mode) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        return new FSDataOutputStream() {
            @Override
            public void write(int value) {
                bytes.write(value);
            }

            @Override
            public long getPos() {
                return bytes.size();
            }

            @Override
            public void flush() {}

            @Override
            public void sync() {}

            @Override
            public void close() {
                objects.put(path.toUri().getPath(), new Stored(bytes.toByteArray(), System.currentTimeMillis()));
            }
        };
    }

    @Override
    public boolean rename(Path from, Path to) {
        throw new UnsupportedOperationException();
    }

    private record Status(Path getPath, Stored stored) implements FileStatus {
        @Override
        public long getLen() {
            return stored == null ? 0 : stored.bytes.length;
        }

        @Override
        public long getBlockSize() {
            return 0;
        }

        @Override
        public short getReplication() {
            return 1;
        }

        @Override
        public long getModificationTime() {
            return stored == null ? 0 : stored.modifiedMs;
        }

        @Override
        public long getAccessTime() {
            return 0;
        }

        @Override
        public boolean isDir() {
            return stored == null;
        }
    }
}
