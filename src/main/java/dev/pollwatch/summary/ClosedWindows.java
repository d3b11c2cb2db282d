package dev.pollwatch.summary;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.ingest.segment.ChainRecord;
import dev.pollwatch.ingest.segment.ProcessId;
import dev.pollwatch.ingest.segment.TimelineKey;
import java.util.List;

/**
 * Windows that a process's frontier has passed, on their way to the tables.
 *
 * @param flush whether the process has gone quiet or ended, so that nothing should wait any longer
 */
public record ClosedWindows(long timeline, ProcessId process, List<Window> windows, boolean flush)
        implements ChainRecord {
    private static final int VERSION = 1;

    @Override
    public TimelineKey key() {
        return TimelineKey.of(timeline);
    }

    public void write(WireWriter out) {
        out.part(
                VERSION,
                fields -> {
                    process.write(fields.i64(timeline));
                    fields.list(windows, Window::write).flag(flush);
                });
    }

    public static ClosedWindows read(WireReader in) {
        return in.part(
                ClosedWindows.class,
                VERSION,
                version ->
                        new ClosedWindows(
                                in.i64(), ProcessId.read(in), in.list(Window::read), in.flag()));
    }
}
