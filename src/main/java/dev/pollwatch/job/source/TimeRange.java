package dev.pollwatch.job.source;

import dev.pollwatch.base.wire.Stored;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.job.config.JobSettings;

/**
 * What {@code --from} and {@code --to} meant when a run began. An age such as {@code -2h} means a later time at each
 * start, so a resumed run would skip the segments in between.
 *
 * @param typed both flags as they were given
 */
@Stored
public record TimeRange(String typed, long fromNs, long toNs) {

    static TimeRange of(JobSettings settings) {
        Scope scope = settings.discovery().scope();
        return new TimeRange(settings.typedRange(), scope.fromNs(), scope.toNs());
    }
}
