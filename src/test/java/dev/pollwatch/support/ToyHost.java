package dev.pollwatch.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

/**
 * A made-up process whose segments are small and join up: a task lives across each seam, and others come and go.
 *
 * @param bootMs the wall time at which its segment 0 opens
 */
public record ToyHost(String service, String host, String boot, long bootMs, Duration rotation) {
    public static final int POLLS_PER_SEGMENT = 4;

    private static final long MS = 1_000_000;
    private static final long BOOT_NS = 1_000 * MS;
    private static final DateTimeFormatter FOLDERS = DateTimeFormatter.ofPattern(
                    "'version=1/date='uuuu-MM-dd'/service=%s/time='HHmm", Locale.ROOT)
            .withZone(ZoneOffset.UTC);

    /** A host of the service {@code shop} that rotates once a minute. */
    public static ToyHost of(String host, long bootMs) {
        return new ToyHost("shop", host, "boot-1", bootMs, Duration.ofMinutes(1));
    }

    public String key(int index) {
        Instant opened = Instant.ofEpochMilli(bootMs).plus(rotation.multipliedBy(index));
        return FOLDERS.format(opened).formatted(service)
                + "/instance="
                + host
                + "/boot="
                + boot
                + "/"
                + opened.getEpochSecond()
                + "-"
                + index
                + ".bin.gz";
    }

    /** The segment's last task is spawned here, and polled in the next one. */
    public TraceWriter trace(int index) {
        long openedNs = BOOT_NS + index * rotation.toNanos();
        long sealNs = openedNs + rotation.toNanos() - 1;
        TraceWriter trace = opened(openedNs);
        for (int poll = 0; poll < POLLS_PER_SEGMENT; poll++) {
            long task = 1 + (long) index * POLLS_PER_SEGMENT + poll;
            long startNs = openedNs + MS + poll * 3 * MS;
            trace.start(startNs, poll % 2, task, "src/main.rs:1:1")
                    .terminate(startNs + MS, task)
                    .end(startNs + 2 * MS, poll % 2);
            trace.spawn(
                    poll < POLLS_PER_SEGMENT - 1 ? startNs + 2 * MS + 1 : sealNs - MS,
                    task + 1,
                    "src/main.rs:1:1",
                    true);
        }
        return trace.seal(sealNs, true);
    }

    /** A segment in which a poll starts and never ends. */
    public byte[] stuckSegment(int index) throws IOException {
        long openedNs = BOOT_NS + index * rotation.toNanos();
        return TraceWriter.gzip(opened(openedNs)
                .unpark(openedNs + MS, 0, 70, 0, null)
                .start(openedNs + 2 * MS, 0, 7, "src/lock.rs:9:5")
                .sample(openedNs + 3 * MS, 70, false, "shop::wait_for_lock", "shop::main")
                .seal(openedNs + rotation.toNanos() - 1, true)
                .bytes());
    }

    public byte[] segment(int index) throws IOException {
        return TraceWriter.gzip(trace(index).bytes());
    }

    public Path write(Path folder, int index, long modifiedMs) throws IOException {
        return Files.setLastModifiedTime(
                trace(index).writeTo(folder.resolve(key(index))), FileTime.fromMillis(modifiedMs));
    }

    public void upload(MockBucket bucket, int index, long modifiedMs) throws IOException {
        bucket.put(key(index), segment(index), modifiedMs);
    }

    private TraceWriter opened(long openedNs) {
        return new TraceWriter()
                .sync(openedNs, bootMs * MS + openedNs - BOOT_NS)
                .metadata(openedNs, "boot_id", boot);
    }
}
