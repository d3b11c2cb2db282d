package dev.pollwatch.diagnose.requests;

import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.diagnose.verdict.Assessor;
import dev.pollwatch.diagnose.verdict.Incident;
import dev.pollwatch.ingest.segment.ProcessId;
import dev.pollwatch.summary.Measure;
import dev.pollwatch.summary.Stats;
import dev.pollwatch.summary.Subject;
import dev.pollwatch.summary.Window;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/** One route on some hosts, as the windows that its processes would close. It runs the judges of the job over them. */
public final class SimulatedRoute {
    public static final long START_NS = 1_767_571_200_000_000_000L;
    public static final int WINDOW_SECONDS = 10;

    private static final int GRACE_SECONDS = 2;
    private static final long SECOND_NS = 1_000_000_000;

    /** Where and when a request arrives. {@code age} is that of its process. All times are seconds. */
    public record Arrival(double time, int host, double age, int release, RandomGenerator random) {
        /** About so many milliseconds. */
        public double about(double ms, double sigma) {
            return ms * Math.exp(sigma * random.nextGaussian());
        }

        public boolean chance(double share) {
            return random.nextDouble() < share;
        }
    }

    public int hosts = 1;

    /** Requests a second over all hosts, by time. */
    public DoubleUnaryOperator rate = time -> 5;

    /** How many milliseconds a request takes. It may be infinite. */
    public ToDoubleFunction<Arrival> takes = request -> request.about(10, 0.25);

    public Predicate<Arrival> fails = request -> false;

    /** Hosts restart at each multiple of this, a minute apart. */
    public long deployEvery = Long.MAX_VALUE;

    public Thresholds thresholds = Thresholds.DEFAULT;

    /** Whether all state goes through its bytes at each window. */
    public boolean restoring;

    /** The most bytes that a process held, while it was {@link #restoring}. */
    public int mostProcessBytes;

    public int mostServiceBytes;

    public ServiceRoute service = new ServiceRoute();

    private final String route;
    private final RandomGenerator random;
    private final List<Finding> findings = new ArrayList<>();
    private final TreeMap<Long, List<RouteMinute>> minutes = new TreeMap<>();

    private record Open(double start, double end, boolean fails) {}

    public SimulatedRoute(String route, long seed) {
        this.route = route;
        this.random = new SplittableRandom(seed);
    }

    public static double secondsOf(long wallNs) {
        return (wallNs - START_NS) / 1e9;
    }

    public List<Finding> run(long seconds) {
        List<Host> all = IntStream.range(0, hosts).mapToObj(Host::new).toList();
        for (long time = 0; time < seconds; time += WINDOW_SECONDS) {
            for (Host host : all) {
                host.window(time);
            }
            judgeService(wallNs(time) - 2 * RouteMinute.LENGTH_NS);
        }
        all.forEach(host -> host.routes.flush(host));
        judgeService(Long.MAX_VALUE);
        return findings;
    }

    /** What a report on those findings would say. */
    public List<Incident> incidents(long seconds) {
        Assessor assessor = new Assessor(100);
        run(seconds).forEach(assessor::add);
        return assessor.assess().incidents();
    }

    private void judgeService(long untilNs) {
        while (!minutes.isEmpty() && minutes.firstKey() <= untilNs) {
            service.judge(minutes.pollFirstEntry().getValue(), thresholds, findings::add);
            if (restoring) {
                byte[] bytes = WireWriter.bytesOf(service);
                mostServiceBytes = Math.max(mostServiceBytes, bytes.length);
                service = new WireReader(bytes).whole(ServiceRoute.class);
            }
        }
    }

    private static long wallNs(double seconds) {
        return START_NS + (long) seconds * SECOND_NS;
    }

    private final class Host implements ProcessRoutes.Output {
        final int number;
        final List<Open> open = new ArrayList<>();
        ProcessRoutes routes = new ProcessRoutes();
        ProcessId process;
        int release;
        long bootTime;

        Host(int number) {
            this.number = number;
            this.process = new ProcessId("shop", "web-" + number, "boot-0");
        }

        void window(long time) {
            if (time >= deployEvery && (time - 60L * number) / deployEvery > release) {
                routes.flush(this);
                routes = new ProcessRoutes();
                process = new ProcessId("shop", process.host(), "boot-" + ++release);
                bootTime = time;
                open.clear();
            }
            long end = time + WINDOW_SECONDS;
            double perSecond = rate.applyAsDouble(time) / hosts;
            for (double at = time + random.nextExponential() / perSecond;
                    at < end;
                    at += random.nextExponential() / perSecond) {
                Arrival arrival = new Arrival(at, number, at - bootTime, release, random);
                open.add(new Open(at, at + takes.applyAsDouble(arrival) / 1e3, fails.test(arrival)));
            }
            if (!open.isEmpty()) {
                close(end).forEach(window -> routes.add(window, process, thresholds, this));
            } else {
                routes.add(windowAt(time), process, thresholds, this);
            }
            routes.judge(wallNs(end), process, thresholds, this);
            if (restoring) {
                byte[] bytes = WireWriter.bytesOf(routes);
                mostProcessBytes = Math.max(mostProcessBytes, bytes.length);
                routes = new WireReader(bytes).whole(ProcessRoutes.class);
            }
        }

        /** The window that ends, after the late parts of those in which slow requests began. */
        private Collection<Window> close(long end) {
            TreeMap<Long, Window> windows = new TreeMap<>();
            Window last = windows.computeIfAbsent(end - WINDOW_SECONDS, SimulatedRoute::windowAt);
            Subject requests =
                    Subject.labelled(Subject.Type.SPAN, "tracing", "request", null, "request", route, "request", "GET");
            Subject calls =
                    Subject.labelled(Subject.Type.SPAN, "tracing", "db", "request", "request", route, "step", "GET");
            for (Open one : open) {
                if (one.end > end) {
                    last.stats(Subject.labelled(Subject.Type.OPEN, route, "GET", "db"))
                            .durations()
                            .add((long) ((end - one.start) * 1e9));
                }
                if (one.end > end + GRACE_SECONDS) {
                    continue;
                }
                Window window = one.start >= end - WINDOW_SECONDS
                        ? last
                        : windows.computeIfAbsent(
                                (long) one.start / WINDOW_SECONDS * WINDOW_SECONDS, SimulatedRoute::windowAt);
                long ns = (long) ((one.end - one.start) * 1e9);
                Stats stats = window.stats(requests);
                stats.add(Measure.SPANS, 1);
                stats.add(Measure.WAITING_NS, ns);
                stats.add(Measure.WITH_STATUS, 1);
                stats.add(Measure.FAILURES, one.fails ? 1 : 0);
                stats.durations().add(ns);
            }
            open.removeIf(one -> one.end <= end + GRACE_SECONDS);
            for (Window window : windows.values()) {
                Optional.ofNullable(window.subjects().get(requests))
                        .ifPresent(stats -> window.subjects().put(calls, stats));
            }
            return windows.values();
        }

        @Override
        public void finding(Finding finding) {
            findings.add(finding);
        }

        @Override
        public void minute(RouteMinute minute) {
            minutes.computeIfAbsent(minute.minuteNs(), unseen -> new ArrayList<>())
                    .add(minute);
        }
    }

    private static Window windowAt(long time) {
        return new Window(wallNs(time), WINDOW_SECONDS * SECOND_NS);
    }
}
