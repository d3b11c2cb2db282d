package dev.pollwatch.store.output;

import dev.pollwatch.base.io.HiveEscape;
import dev.pollwatch.base.io.Locations;
import dev.pollwatch.base.text.Human;
import dev.pollwatch.store.table.Table;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * A file in a table's folder whose rows are in no answer. Its components are keys of JSON.
 *
 * @param service null if it lies in no service's folder
 */
public record LeftOut(String file, @Nullable String service, String problem) {
    private static final int NAMED = 20;

    public static LeftOut of(TableFile file, String problem) {
        return new LeftOut(Locations.show(file.path()), file.partition().service(), problem);
    }

    /** A table's file that was read at a local path, which may be that of a copy. */
    public static LeftOut of(OutputFolder out, Table table, String path, String problem) {
        String service = StringUtils.substringBetween(TableFile.relativePath(path), "=", "/");
        return new LeftOut(nameOf(out, table, path), HiveEscape.unescape(service), problem);
    }

    /** What {@link #file} is for such a path. */
    public static String nameOf(OutputFolder out, Table table, String path) {
        return Locations.show(out.folder(table)) + "/" + TableFile.relativePath(path);
    }

    /** Lines for a terminal, which name the first files. */
    public static List<String> lines(List<LeftOut> files) {
        List<String> lines = new ArrayList<>();
        files.stream().limit(NAMED).forEach(file -> lines.add("Left out " + Human.printable(file.toString())));
        if (files.size() > NAMED) {
            lines.add("Left out " + Human.count(files.size() - NAMED, "more file") + ".");
        }
        return lines;
    }

    @Override
    public String toString() {
        return file + ": " + problem;
    }
}
