package dev.pollwatch.diagnose;

import static dev.pollwatch.support.TraceWriter.varint;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.base.config.Detail;
import dev.pollwatch.base.config.Settings;
import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.job.config.FindingOptions;
import dev.pollwatch.model.RestoringRun;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.SpanEvents;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.flink.configuration.Configuration;

/**
 * Acts out a process called {@code shop}, as dial9 would record it with both profilers on. Times are milliseconds since
 * the recording began.
 */
public final class Service {
    static final double SAMPLE_MS = 1000.0 / 99;
    private static final int SEGMENT_MS = 10_000;
    private static final int UPTIME_MS = 10_000;
    private static final String[] RUNTIME = {
        "tokio::runtime::task::harness::Harness<T,S>::poll",
        "tokio::runtime::scheduler::multi_thread::worker::run",
        "start_thread"
    };

    private final int lengthMs;
    private final List<String> metadata;
    private final List<Event> events = new ArrayList<>();
    private final List<Hole> holes = new ArrayList<>();
    private final Map<String, String> options = new HashMap<>();
    private final double[] cpuMs;
    private List<IntUnaryOperator> aliveTasks = List.of(ms -> 20);
    private IntUnaryOperator queued = ms -> 0;
    private long spans;

    private record Event(double ms, BiConsumer<TraceWriter, Long> write) {}

    /** A time without traffic on one worker, or in which the whole process stands still. */
    private record Hole(double fromMs, double toMs, int worker) {
        static final int ALL = -1;

        boolean covers(double ms, int other) {
            return (worker == ALL || worker == other) && ms >= fromMs - 1 && ms <= toMs + 1;
        }
    }

    public Service(int workers, int lengthMs, String... moreMetadata) {
        this.lengthMs = lengthMs;
        cpuMs = new double[workers];
        metadata = Stream.concat(
                        Stream.of(
                                "service_name",
                                "shop",
                                "cpu.profile.enabled",
                                "true",
                                "cpu.profile.frequency_hz",
                                "99"),
                        Stream.of(moreMetadata))
                .toList();
        IntStream.range(0, workers).forEach(worker -> park(0.01, worker));
    }

    static long wallNs(double ms) {
        return TraceWriter.WALL_NS + ns(ms);
    }

    Service option(String key, String value) {
        options.put("pollwatch." + key, value);
        return this;
    }

    /** Has the gauges read one runtime for each function, which gives its alive tasks by time. */
    Service aliveTasks(IntUnaryOperator... runtimes) {
        aliveTasks = List.of(runtimes);
        return this;
    }

    Service queued(IntUnaryOperator depth) {
        queued = depth;
        return this;
    }

    /** Leaves the gauges, and any traffic that is added later, out of a stretch of time. */
    Service pause(double fromMs, double toMs) {
        return hold(fromMs, toMs, Hole.ALL);
    }

    /** Keeps traffic that is added later from a worker. */
    Service hold(double fromMs, double toMs, int worker) {
        holes.add(new Hole(fromMs, toMs, worker));
        return this;
    }

    /** Short polls of one task at a steady rate. */
    public Service traffic(int worker, double untilMs, double everyMs) {
        for (double ms = 1.5 + 0.3 * worker; ms < untilMs; ms += everyMs) {
            if (!isInHole(ms, worker)) {
                turn(ms, worker, 10 + worker, "src/server.rs:40:9", 0.1, 0.1);
            }
        }
        return this;
    }

    /** A worker wakes up, polls one task and parks. */
    Service turn(double ms, int worker, long task, String location, double tookMs, double usedMs) {
        return unpark(ms - 0.02, worker)
                .wake(ms - 0.01, 1, task)
                .poll(ms, worker, task, location, tookMs, usedMs)
                .park(ms + tookMs + 0.01, worker);
    }

    Service computing(double ms, int worker, String location, double tookMs, String... frames) {
        for (double sinceMs = 1; sinceMs < tookMs; sinceMs += SAMPLE_MS) {
            sample(ms + sinceMs, worker, true, frames);
        }
        return turn(ms, worker, 20 + worker, location, tookMs, tookMs);
    }

    /** A poll that is off the CPU, with a sample of the switch if there are frames. */
    Service switchedOut(double ms, int worker, String location, double tookMs, String... frames) {
        if (frames.length > 0) {
            sample(ms + 0.05, worker, false, frames);
        }
        return turn(ms, worker, 20 + worker, location, tookMs, 0.1);
    }

    /** Puts the poll that {@link #computing} or {@link #switchedOut} adds into a request. */
    Service request(double ms, int worker, double tookMs, String route) {
        long span = ++spans;
        return at(
                ms + 0.001,
                (trace, ns) -> SpanEvents.whole(
                        trace, ns, ns(ms + tookMs - 0.001), 20 + worker, span, "request", "route", route));
    }

    Service poll(double ms, int worker, long task, String location, double tookMs, double usedMs) {
        return at(ms, (trace, ns) -> trace.start(ns, worker, task, location)).at(ms + tookMs, (trace, ns) -> {
            trace.end(ns, worker);
            cpuMs[worker] += usedMs;
        });
    }

    Service park(double ms, int worker) {
        return at(ms, (trace, ns) -> trace.park(ns, worker, 100 + worker, Math.round(cpuMs[worker] * 1e6)));
    }

    Service unpark(double ms, int worker) {
        return at(ms, (trace, ns) -> trace.unpark(ns, worker, 100 + worker, Math.round(cpuMs[worker] * 1e6), null));
    }

    Service wake(double ms, long waker, long task) {
        return at(ms, (trace, ns) -> trace.wake(ns, waker, task));
    }

    public Service spawn(double ms, long task, String location) {
        return at(ms, (trace, ns) -> trace.spawn(ns, task, location, true));
    }

    Service sample(double ms, int worker, boolean onCpu, String... frames) {
        return at(ms, (trace, ns) -> trace.sample(ns, 100 + worker, onCpu, ArrayUtils.addAll(frames, RUNTIME)));
    }

    /** An allocation so large that it is always sampled, which is freed unless that time is beyond the end. */
    Service allocate(double ms, double freedMs, int mib, String function) {
        long address = events.size();
        return at(
                        ms,
                        (trace, ns) -> trace.event(
                                "AllocEvent",
                                ns,
                                varint("tid", 100),
                                varint("size", (long) mib << 20),
                                varint("addr", address),
                                trace.stack(ArrayUtils.addFirst(RUNTIME, function))))
                .at(
                        freedMs,
                        (trace, ns) -> trace.event(
                                "FreeEvent", ns, varint("addr", address), varint("alloc_timestamp_ns", ns(ms))));
    }

    /** Has dial9 read a listener for each function, which gives by time how many of 128 places are taken. */
    Service backlogs(IntUnaryOperator... listeners) {
        for (int ms = 0; ms < lengthMs; ms += 400) {
            for (IntUnaryOperator listener : listeners) {
                int pending = listener.applyAsInt(ms);
                at(
                        ms + 0.7,
                        (trace, ns) -> trace.event(
                                "TcpAcceptQueueEvent",
                                ns,
                                varint("pending_connections", pending),
                                varint("backlog_limit", 128)));
            }
        }
        return this;
    }

    Service terminate(double ms, long task) {
        return at(ms, (trace, ns) -> trace.terminate(ns, task));
    }

    /** Makes the recorder's thread miss its readings, while the workers go on. It comes after the traffic. */
    Service recorderWaits(double fromMs, double forMs) {
        return pause(fromMs, fromMs + forMs);
    }

    Service peakRss(IntUnaryOperator mib) {
        for (int ms = 0; ms < lengthMs; ms += 500) {
            long bytes = (long) mib.applyAsInt(ms) << 20;
            at(
                    ms + 0.5,
                    (trace, ns) -> trace.event(
                            "ProcessResourceUsageEvent", ns, varint("user_cpu_ns", 0), varint("max_rss_bytes", bytes)));
        }
        return this;
    }

    /** Adds the gauges, and cuts it all into drained segments of 10 s. */
    public TraceWriter[] segments() {
        for (int tickMs = 0; tickMs < lengthMs; tickMs += 10) {
            int ms = tickMs;
            if (!isInHole(ms, Hole.ALL)) {
                aliveTasks.forEach(alive ->
                        at(ms + 0.5, (trace, ns) -> trace.queue(ns, "", queued.applyAsInt(ms), alive.applyAsInt(ms))));
            }
        }
        TraceWriter[] segments = new TraceWriter[lengthMs / SEGMENT_MS];
        for (int index = 0; index < segments.length; index++) {
            segments[index] = TraceWriter.opened(ns(index * SEGMENT_MS), metadata.toArray(String[]::new));
        }
        events.stream()
                .filter(event -> event.ms < lengthMs)
                .sorted(Comparator.comparingDouble(Event::ms))
                .forEach(event -> event.write.accept(segments[(int) event.ms / SEGMENT_MS], ns(event.ms)));
        for (int index = 0; index < segments.length; index++) {
            segments[index].seal(ns((index + 1) * SEGMENT_MS), true);
        }
        return segments;
    }

    /** Its findings, which must be the same if all state is restored from bytes after each segment. */
    List<Finding> findings(Path folder) throws IOException {
        Path boot = Scene.boot(folder, segments());
        Settings settings = FindingOptions.rules(Configuration.fromMap(options), Detail.NOTABLE);
        List<Finding> findings = new LocalRun(settings, LocalRun.DEFAULT_LIMITS).read(boot).findings;
        assertThat(new RestoringRun(settings, LocalRun.DEFAULT_LIMITS).read(boot).findings)
                .containsExactlyInAnyOrderElementsOf(findings);
        return findings;
    }

    private Service at(double ms, BiConsumer<TraceWriter, Long> write) {
        events.add(new Event(ms, write));
        return this;
    }

    private boolean isInHole(double ms, int worker) {
        return holes.stream().anyMatch(hole -> hole.covers(ms, worker));
    }

    private static long ns(double ms) {
        return Math.round((UPTIME_MS + ms) * 1e6);
    }
}
