package dev.pollwatch.output;

import dev.pollwatch.io.FileTree;
import dev.pollwatch.parquet.ParquetFooter;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;

/**
 * The files that compaction writes. Each names in its footer the job's files whose rows it holds,
 * its sources. So it replaces them in the instant that it appears, whenever they are deleted.
 *
 * <p>Its name sorts after all that it replaces. A listing that goes by name, as an object store's
 * does, therefore cannot pass over both a file that is being deleted and its replacement.
 */
public final class MergedFiles {
    /** The footer's key for the sources, one to a line. */
    public static final String SOURCES_KEY = "pollwatch.sources";

    private static final Pattern NAME = Pattern.compile("sorted-\\d{9}-[0-9a-f-]{36}\\.parquet");

    private MergedFiles() {}

    public static String newName(int sources) {
        return String.format(Locale.ROOT, "sorted-%09d-%s.parquet", sources, UUID.randomUUID());
    }

    public static boolean isMerged(String name) {
        return NAME.matcher(name).matches();
    }

    /** The size and name of each source. A file that is not merged is its own source. */
    public static List<String> sources(TableFile file) throws IOException {
        if (!isMerged(file.name())) {
            return List.of(file.sizeBytes() + " " + file.name());
        }
        try (FSDataInputStream in = file.path().getFileSystem().open(file.path())) {
            return ParquetFooter.value(in, file.sizeBytes(), SOURCES_KEY).lines().toList();
        } catch (FileNotFoundException e) {
            throw e;
        } catch (IOException e) {
            throw new IOException(file.relativePath() + ": " + e.getMessage(), e);
        }
    }

    /** Whether a merged file holds the rows of a file that is gone. */
    public static boolean replaces(Path gone) throws IOException {
        for (FileStatus file : FileTree.children(gone.getParent())) {
            if (isMerged(file.getPath().getName())
                    && sources(TableFile.of(file)).stream()
                            .anyMatch(source -> source.endsWith(" " + gone.getName()))) {
                return true;
            }
        }
        return false;
    }

    /** Those files of one folder that no other has replaced, by name. */
    static List<TableFile> live(List<TableFile> folder) throws IOException {
        if (folder.size() == 1) {
            return folder;
        }
        List<TableFile> mostSourcesFirst = new ArrayList<>(folder);
        mostSourcesFirst.sort(
                Comparator.comparing((TableFile file) -> isMerged(file.name()))
                        .thenComparing(TableFile::name)
                        .reversed());
        Set<String> held = new HashSet<>();
        List<TableFile> live = new ArrayList<>();
        for (TableFile file : mostSourcesFirst) {
            if (held.addAll(sources(file))) {
                live.add(file);
            }
        }
        live.sort(Comparator.comparing(TableFile::name));
        return live;
    }
}
