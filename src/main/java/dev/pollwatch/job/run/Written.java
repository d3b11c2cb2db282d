package dev.pollwatch.job.run;

import dev.pollwatch.base.io.Locations;
import dev.pollwatch.store.output.OutputFolder;
import java.io.IOException;
import java.util.Locale;

/**
 * What an unfinished run has begun to commit. A sink says so before its first file appears, which holds through a kill,
 * a copy and a compaction, as the files' times do not.
 */
public enum Written {
    TABLES,
    LEDGER;

    public void note(OutputFolder out) throws IOException {
        out.write(file(), "");
    }

    boolean isNoted(OutputFolder out) throws IOException {
        return out.read(file()) != null;
    }

    void forget(OutputFolder out) throws IOException {
        Locations.delete(out.own(file()));
    }

    private String file() {
        return "wrote-" + name().toLowerCase(Locale.ROOT);
    }
}
