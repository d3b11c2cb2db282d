package dev.pollwatch.diagnose.requests;

import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.diagnose.rule.Severity;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * A service of 200 routes on four hosts, in which nothing is wrong. The busiest route has 50 requests a second at noon,
 * and the rarest one in 13 minutes. Night has an eighth of the load.
 */
public final class HealthyFleet {
    public static final int ROUTES = 200;
    public static final long DAY = 86_400;

    private HealthyFleet() {}

    public static double peakRate(int rank) {
        return 50 / Math.pow(rank, 1 + (double) rank / ROUTES);
    }

    public static SimulatedRoute route(int rank, long seed) {
        return route(rank, seed, peakRate(rank));
    }

    /**
     * Times rise by up to 80% towards noon, and differ by release, by host and from minute to minute. A third of the
     * routes have a cache, which misses twice as often at night. A process is cold for 40 s, and stalls once an hour.
     */
    public static SimulatedRoute route(int rank, long seed, double peakRate) {
        SplittableRandom traits = new SplittableRandom(seed * 1000 + rank);
        double usualMs = Math.exp(traits.nextDouble(Math.log(0.2), Math.log(200)));
        double sigma = traits.nextDouble(0.15, 1);
        double byLoad = traits.nextDouble(0.8);
        double missShare = rank % 3 == 0 ? traits.nextDouble(0.01, 0.2) : 0;
        double missMs = traits.nextDouble(50, 400);
        double errorShare = rank % 2 == 0 ? traits.nextDouble(0.01) : 0;
        double[] byRelease = traits.doubles(64, 0.85, 1.15).toArray();
        double[] byHost = traits.doubles(64, 0.85, 1.15).toArray();
        double[] byMinute = DoubleStream.generate(() -> Math.exp(0.1 * traits.nextGaussian()))
                .limit(4099)
                .toArray();
        double[] stallAt = traits.doubles(1009, 0, 3599).toArray();

        SimulatedRoute route = new SimulatedRoute("/route/" + rank, traits.nextLong());
        route.hosts = 4;
        route.deployEvery = DAY / 2 - 1800;
        route.rate = time -> peakRate * (1 + 7 * daylight(time)) / 8;
        route.fails = request -> request.chance(errorShare);
        route.takes = request -> {
            double daylight = daylight(request.time());
            boolean cold = request.age() < 40;
            double ms = request.about(usualMs, sigma)
                    * (1 + byLoad * daylight)
                    * byRelease[request.release() % byRelease.length]
                    * byHost[request.host() % byHost.length]
                    * byMinute[(int) (request.time() / 60) % byMinute.length]
                    * (cold ? 5 : 1);
            if (missShare > 0 && (cold || request.chance(missShare * (2 - daylight)))) {
                ms += request.about(missMs, 0.3);
            }
            double intoStall = request.time() % 3600
                    - stallAt[((int) (request.time() / 3600) * 4 + request.host()) % stallAt.length];
            return ms + (intoStall >= 0 && intoStall < 0.5 ? 1000 * (0.5 - intoStall) : 0);
        };
        return route;
    }

    /** The first message of each trouble that a week raises. */
    public static List<String> weekOfWarnings(long seed, int everyNthRoute) {
        return IntStream.rangeClosed(1, ROUTES)
                .filter(rank -> rank % everyNthRoute == 0)
                .parallel()
                .mapToObj(rank -> route(rank, seed).run(7 * DAY))
                .flatMap(findings -> {
                    Set<List<Object>> seen = new HashSet<>();
                    return findings.stream()
                            .filter(one -> one.severity() != Severity.INFO
                                    && seen.add(
                                            List.of(one.kind(), one.requests().onsetNs())))
                            .map(Finding::message)
                            .toList()
                            .stream();
                })
                .toList();
    }

    private static double daylight(double time) {
        return (1 - Math.cos(2 * Math.PI * time / DAY)) / 2;
    }
}
