package dev.pollwatch.diagnose.requests;

import dev.pollwatch.base.wire.Stored;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.ingest.segment.ProcessId;
import dev.pollwatch.summary.RouteId;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** A minute of one route on one process, on its way to the {@link ServiceRoute}. */
@Stored
public final class RouteMinute {
    public static final long LENGTH_NS = 60_000_000_000L;

    final ProcessId process;
    private final RouteId route;

    /** The end of the last window in it. */
    long endNs;

    final Traffic traffic = new Traffic();

    /** The kinds that the process has raised itself. */
    final Set<String> raised = new TreeSet<>();

    RouteMinute(ProcessId process, RouteId route) {
        this.process = process;
        this.route = route;
    }

    /** The end of the minute that a window ends in. */
    public static long minuteOf(long endNs) {
        return endNs + Math.floorMod(-endNs, LENGTH_NS);
    }

    public RouteId route() {
        return route;
    }

    public long minuteNs() {
        return minuteOf(endNs);
    }

    public static List<RouteMinute> readAll(Iterable<byte[]> stored) {
        List<RouteMinute> all = new ArrayList<>();
        stored.forEach(bytes -> all.add(new WireReader(bytes).whole(RouteMinute.class)));
        return all;
    }
}
