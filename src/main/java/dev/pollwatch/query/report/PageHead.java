package dev.pollwatch.query.report;

import dev.pollwatch.diagnose.verdict.Assessment;
import dev.pollwatch.query.Database;
import dev.pollwatch.query.ScopeCheck;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The verdict and incidents, which a page shows before its charts have been read.
 *
 * @param warnings the scope's names that match nothing
 */
public record PageHead(Assessment assessment, List<String> warnings, List<HostStatus> attention) {
    /** Hosts count as silent up to {@code newestNs}, or else up to the scope's newest data. */
    public static PageHead read(Database database, @Nullable Long newestNs) {
        return of(database, Report.assess(database), newestNs);
    }

    static PageHead of(Database database, Assessment assessment, @Nullable Long newestNs) {
        return new PageHead(assessment, ScopeCheck.warnings(database), HostStatus.read(database, newestNs));
    }
}
