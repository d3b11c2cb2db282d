package dev.pollwatch.job.source;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.job.config.JobSettings;

/**
 * What {@code --from} and {@code --to} meant when a run began. An age such as {@code -2h} means a
 * later time at each start, so a resumed run would skip the segments in between.
 *
 * @param typed both flags as they were given
 */
public record TimeRange(String typed, long fromNs, long toNs) {
    private static final int VERSION = 1;

    static TimeRange of(JobSettings settings) {
        Scope scope = settings.discovery().scope();
        return new TimeRange(settings.typedRange(), scope.fromNs(), scope.toNs());
    }

    void write(WireWriter out) {
        out.part(VERSION, fields -> fields.text(typed).i64(fromNs).i64(toNs));
    }

    static TimeRange read(WireReader in) {
        return in.part(
                TimeRange.class, VERSION, version -> new TimeRange(in.text(), in.i64(), in.i64()));
    }
}
