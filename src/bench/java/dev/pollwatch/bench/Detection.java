package dev.pollwatch.bench;

import dev.pollwatch.diagnose.requests.HealthyFleet;
import dev.pollwatch.diagnose.requests.SimulatedRoute;
import dev.pollwatch.diagnose.requests.SimulatedRoute.Arrival;
import dev.pollwatch.diagnose.rule.Severity;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.ToDoubleBiFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/**
 * Plants faults in the routes of a {@link HealthyFleet}, and prints how many are found within an hour, and how soon.
 */
public final class Detection {
    private static final int TRIALS = 20;
    private static final long ONSET = 6 * 3600 + 5;
    private static final long HOUR = 3600;
    private static final List<Double> RATES = List.of(50.0, 5.0, 0.5, 0.05, 0.005);

    private Detection() {}

    public static void main(String[] arguments) {
        Map<String, Consumer<SimulatedRoute>> faults = new LinkedHashMap<>();
        for (int factor : List.of(2, 3, 5, 10)) {
            faults.put(factor + " times slower", slow((request, ms) -> factor * ms));
        }
        faults.put("10 times slower on one host", slow((request, ms) -> request.host() == 0 ? 10 * ms : ms));
        faults.put("2% take 3 s more", slow((request, ms) -> request.chance(0.02) ? ms + 3000 : ms));
        faults.put("30% hang", slow((request, ms) -> request.chance(0.3) ? Double.POSITIVE_INFINITY : ms));
        faults.put("5% fail", failing(0.05));
        faults.put("All fail", failing(1));
        RATES.forEach(rate -> System.out.print(" | " + rate + "/s"));
        faults.forEach((name, fault) -> {
            System.out.print("\n" + name);
            RATES.forEach(rate -> System.out.print(" | " + found(fault, rate)));
        });
        System.out.println();
        IntStream.range(0, Integer.parseInt(arguments[0]))
                .forEach(seed ->
                        System.out.println("Healthy week " + seed + ": " + HealthyFleet.weekOfWarnings(seed, 1)));
    }

    private static String found(Consumer<SimulatedRoute> fault, double rate) {
        double[] delays = IntStream.rangeClosed(1, TRIALS)
                .parallel()
                .mapToDouble(rank -> delay(fault, rate, rank))
                .filter(Double::isFinite)
                .sorted()
                .toArray();
        return delays.length == 0
                ? "none"
                : "%d%%, %.0f s".formatted(100 * delays.length / TRIALS, delays[delays.length / 2]);
    }

    private static double delay(Consumer<SimulatedRoute> fault, double rate, int rank) {
        SimulatedRoute route = HealthyFleet.route(rank, 1, 1);
        double scale = rate / route.rate.applyAsDouble(ONSET);
        route.rate = route.rate.andThen(unit -> unit * scale);
        fault.accept(route);
        return route.run(ONSET + HOUR).stream()
                .filter(finding -> finding.severity() != Severity.INFO)
                .mapToDouble(finding -> SimulatedRoute.secondsOf(finding.cases().endNs()) - ONSET)
                .filter(seconds -> seconds > 0)
                .min()
                .orElse(Double.NaN);
    }

    private static Consumer<SimulatedRoute> slow(ToDoubleBiFunction<Arrival, Double> fault) {
        return route -> {
            ToDoubleFunction<Arrival> usual = route.takes;
            route.takes = request -> request.time() < ONSET
                    ? usual.applyAsDouble(request)
                    : fault.applyAsDouble(request, usual.applyAsDouble(request));
        };
    }

    private static Consumer<SimulatedRoute> failing(double share) {
        Predicate<Arrival> planted = request -> request.time() >= ONSET && request.chance(share);
        return route -> route.fails = route.fails.or(planted);
    }
}
