package dev.pollwatch.support;

import static java.nio.file.StandardWatchEventKinds.ENTRY_CREATE;
import static java.nio.file.StandardWatchEventKinds.ENTRY_DELETE;

import java.io.File;
import java.io.IOException;
import java.nio.file.ClosedWatchServiceException;
import java.nio.file.Path;
import java.nio.file.WatchEvent;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.util.Objects;
import java.util.function.BiPredicate;

/** Sends a process SIGKILL as soon as so many names have come or gone under a folder. */
public final class FileEventKiller implements AutoCloseable {
    /** The exit code of a process that it has killed. */
    public static final int KILLED = 137;

    private final WatchService events;

    public FileEventKiller(Path root) throws IOException {
        events = root.getFileSystem().newWatchService();
        register(root.toFile());
    }

    /** {@code counted} is given each name, and whether it came. */
    public void kill(Launched victim, int count, BiPredicate<String, Boolean> counted) {
        ProcessHandle process = ProcessHandle.of(victim.pid()).orElseThrow();
        Thread killer = new Thread(() -> {
            try {
                await(count, counted);
                process.destroyForcibly();
            } catch (ClosedWatchServiceException | InterruptedException endedFirst) {
                Thread.currentThread().interrupt();
            }
        });
        killer.setDaemon(true);
        killer.start();
    }

    private void await(int count, BiPredicate<String, Boolean> counted) throws InterruptedException {
        for (int seen = 0; ; ) {
            WatchKey folder = events.take();
            for (WatchEvent<?> event : folder.pollEvents()) {
                if (event.context() instanceof Path name) {
                    if (counted.test(name.toString(), event.kind() == ENTRY_CREATE) && ++seen == count) {
                        return;
                    }
                    register(((Path) folder.watchable()).resolve(name).toFile());
                }
            }
            folder.reset();
        }
    }

    private void register(File folder) {
        if (!folder.isDirectory()) {
            return;
        }
        try {
            folder.toPath().register(events, ENTRY_CREATE, ENTRY_DELETE);
        } catch (IOException removedMeanwhile) {
            return;
        }
        for (File child : Objects.requireNonNullElse(folder.listFiles(), new File[0])) {
            register(child);
        }
    }

    @Override
    public void close() throws IOException {
        events.close();
    }
}
