package dev.pollwatch.output;

import static java.util.stream.Collectors.toSet;

import dev.pollwatch.io.FileTree;
import dev.pollwatch.io.Locations;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;

/**
 * One partition's folder, as it was at one moment.
 *
 * @param live the files that hold each of its rows once
 * @param leftovers what a compaction has yet to delete: replaced files, and its unfinished ones
 */
public record HourFolder(Path path, List<TableFile> live, List<Path> leftovers) {
    /** Each further try means that a compaction replaced files within one listing. */
    private static final int MOST_TRIES = 10;

    public static HourFolder list(Path path) throws IOException {
        for (int tries = 1; ; tries++) {
            List<FileStatus> entries = FileTree.children(path);
            try {
                if (!Locations.isLocal(path) || !hasNewMergedFile(path, entries)) {
                    return of(path, entries);
                }
            } catch (FileNotFoundException e) {
                if (tries >= MOST_TRIES) {
                    throw e;
                }
            }
        }
    }

    /** Takes entries from a listing in the order of their names. */
    static HourFolder of(Path path, List<FileStatus> entries) throws IOException {
        List<TableFile> finished = new ArrayList<>();
        List<Path> leftovers = new ArrayList<>();
        for (FileStatus entry : entries) {
            if (TableFile.isFinished(entry)) {
                finished.add(TableFile.of(entry));
            } else if (isUnfinishedMerge(entry.getPath().getName())) {
                leftovers.add(entry.getPath());
            }
        }
        List<TableFile> live = MergedFiles.live(finished);
        Set<String> names = live.stream().map(TableFile::name).collect(toSet());
        finished.stream()
                .filter(file -> !names.contains(file.name()))
                .forEach(file -> leftovers.add(file.path()));
        return new HourFolder(path, live, leftovers);
    }

    /** Flink writes a file as {@code .NAME.inprogress.ID} until it is committed. */
    private static boolean isUnfinishedMerge(String name) {
        int suffix = name.indexOf(".inprogress.");
        return name.startsWith(".")
                && suffix > 0
                && MergedFiles.isMerged(name.substring(1, suffix));
    }

    /** A disk lists in any order, so a listing may miss both a file and its replacement. */
    private static boolean hasNewMergedFile(Path path, List<FileStatus> entries) {
        Set<String> listed =
                entries.stream().map(entry -> entry.getPath().getName()).collect(toSet());
        String[] now = Locations.toLocal(path).toFile().list();
        return now != null
                && Arrays.stream(now)
                        .anyMatch(name -> !listed.contains(name) && MergedFiles.isMerged(name));
    }
}
