package dev.pollwatch.ingest.load;

import dev.pollwatch.ingest.segment.SegmentFile;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Tells a file that cannot be read from an outage. An error's text cannot: a 403 may be one archived object or an
 * expired token. So a failure is the file's own only while others beside it open.
 */
public final class Witnesses {
    private static final int KEPT_PER_STORAGE = 8;

    private final Map<String, Deque<SegmentFile>> byStorage = new HashMap<>();

    /** Notes a file that is likely to be readable. */
    public synchronized void add(SegmentFile file) {
        if (file.damage() == null) {
            Deque<SegmentFile> latest = byStorage.computeIfAbsent(storageOf(file), first -> new ArrayDeque<>());
            latest.addFirst(file);
            if (latest.size() > KEPT_PER_STORAGE) {
                latest.removeLast();
            }
        }
    }

    /** Whether the storage that holds a file is serving others just now. */
    public boolean isStorageUp(SegmentFile failing, SegmentStore store) {
        return beside(failing).stream().anyMatch(store::opens);
    }

    /** Whether it has witnesses, and none of them opens. */
    public boolean isStorageDown(SegmentFile failing, SegmentStore store) {
        return !beside(failing).isEmpty() && !isStorageUp(failing, store);
    }

    /** A bucket, or the folder that a local file's key starts from. */
    public static String storageOf(SegmentFile file) {
        String location = file.location();
        if (!file.isLocal()) {
            return location.substring(0, location.indexOf('/', location.indexOf("://") + 3) + 1);
        }
        return file.member() == null && location.endsWith(file.key())
                ? location.substring(0, location.length() - file.key().length())
                : location;
    }

    private synchronized List<SegmentFile> beside(SegmentFile file) {
        return List.copyOf(byStorage.getOrDefault(storageOf(file), new ArrayDeque<>()));
    }
}
