package dev.pollwatch.job.run;

import dev.pollwatch.io.Locations;
import dev.pollwatch.output.OutputFolder;
import dev.pollwatch.text.UsageException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a second writer off an output. A local one has an operating system lock, which dies with
 * its process. An object store has no atomic create, so there it is a lease that its holder keeps
 * renewing, and two writers that start in the same instant can both get through.
 */
public final class WriterLock {
    private static final Logger LOG = LoggerFactory.getLogger(WriterLock.class);
    private static final String FILE = "lock";
    private static final String RELEASED = "released";
    private static final Duration RENEWAL = Duration.ofSeconds(5);
    private static final int MISSED_RENEWALS = 3;

    /** Closing any channel to a file drops the whole process's lock on it, so never open two. */
    private static final Set<java.nio.file.Path> HELD_HERE = ConcurrentHashMap.newKeySet();

    private WriterLock() {}

    /** Takes the lock until the result is closed. */
    public static Closeable acquire(OutputFolder out) throws IOException, InterruptedException {
        return out.isLocal() ? lockFile(out) : lease(out);
    }

    /** The same, but gives another holder some time to let go. */
    public static Closeable acquire(OutputFolder out, Duration patience)
            throws IOException, InterruptedException {
        long deadlineNs = System.nanoTime() + patience.toNanos();
        while (true) {
            try {
                return acquire(out);
            } catch (UsageException taken) {
                if (System.nanoTime() - deadlineNs >= 0) {
                    throw taken;
                }
                TimeUnit.MILLISECONDS.sleep(200);
            }
        }
    }

    private static Closeable lockFile(OutputFolder out) throws IOException {
        java.nio.file.Path real =
                Locations.toLocal(out.own(FILE).getParent()).toRealPath().resolve(FILE);
        if (!HELD_HERE.add(real)) {
            throw taken(out);
        }
        boolean locked = false;
        try {
            FileChannel channel =
                    FileChannel.open(real, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
            locked = channel.tryLock() != null;
            if (!locked) {
                channel.close();
                throw taken(out);
            }
            return () -> {
                channel.close();
                HELD_HERE.remove(real);
            };
        } catch (OverlappingFileLockException e) {
            // Another job on this JobManager holds it, through its own class loader.
            throw taken(out);
        } finally {
            if (!locked) {
                HELD_HERE.remove(real);
            }
        }
    }

    /** Clocks may disagree, so a lease counts as live only if it is seen to change. */
    private static Closeable lease(OutputFolder out) throws IOException, InterruptedException {
        String seen = out.read(FILE);
        String now = seen;
        for (long waited = 0;
                now != null
                        && !now.equals(RELEASED)
                        && waited < MISSED_RENEWALS * RENEWAL.toSeconds();
                waited++) {
            if (!now.equals(seen)) {
                throw taken(out);
            }
            TimeUnit.SECONDS.sleep(1);
            now = out.read(FILE);
        }
        out.write(FILE, UUID.randomUUID().toString());
        ScheduledExecutorService renewer =
                Executors.newSingleThreadScheduledExecutor(
                        new ExecutorThreadFactory("pollwatch-lease"));
        Future<?> renewals =
                renewer.scheduleWithFixedDelay(
                        () -> renew(out),
                        RENEWAL.toSeconds(),
                        RENEWAL.toSeconds(),
                        TimeUnit.SECONDS);
        return () -> {
            renewals.cancel(true);
            renewer.shutdownNow();
            out.write(FILE, RELEASED);
        };
    }

    private static void renew(OutputFolder out) {
        try {
            out.write(FILE, UUID.randomUUID().toString());
        } catch (IOException | RuntimeException e) {
            LOG.info("Could not renew the lease on {}", out, e);
        }
    }

    private static UsageException taken(OutputFolder out) {
        return new UsageException(
                out
                        + ": another pollwatch is writing there; stop it first, or choose another --out");
    }
}
