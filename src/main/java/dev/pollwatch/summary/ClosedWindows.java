package dev.pollwatch.summary;

import dev.pollwatch.base.wire.Stored;
import dev.pollwatch.ingest.segment.ChainRecord;
import dev.pollwatch.ingest.segment.ProcessId;
import dev.pollwatch.ingest.segment.TimelineKey;
import java.util.List;

/**
 * Windows that a process's frontier has passed, on their way to the tables.
 *
 * @param flush whether the process has gone quiet or ended, so that nothing should wait any longer
 */
@Stored
public record ClosedWindows(long timeline, ProcessId process, List<Window> windows, boolean flush)
        implements ChainRecord {

    @Override
    public TimelineKey key() {
        return TimelineKey.of(timeline);
    }
}
