package dev.pollwatch.stats;

import dev.pollwatch.segment.ProcessId;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.List;

/**
 * Windows that a process's frontier has passed, on their way to the tables.
 *
 * @param flush whether the process has gone quiet or ended, so that nothing should wait any longer
 */
public record ClosedWindows(long timeline, ProcessId process, List<Window> windows, boolean flush) {

    public void write(WireWriter out) {
        process.write(out.i64(timeline));
        out.list(windows, Window::write).flag(flush);
    }

    public static ClosedWindows read(WireReader in) {
        return new ClosedWindows(in.i64(), ProcessId.read(in), in.list(Window::read), in.flag());
    }
}
