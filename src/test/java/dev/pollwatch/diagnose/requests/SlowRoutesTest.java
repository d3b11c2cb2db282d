package dev.pollwatch.diagnose.requests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.diagnose.requests.SimulatedRoute.Arrival;
import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.diagnose.rule.RouteFacts;
import dev.pollwatch.diagnose.rule.Severity;
import dev.pollwatch.diagnose.verdict.Assessor;
import dev.pollwatch.diagnose.verdict.Incident;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class SlowRoutesTest {
    private static final int ONSET = 600;

    private final SimulatedRoute route = new SimulatedRoute("/pay", 1);

    static double since(Incident incident) {
        return SimulatedRoute.secondsOf(incident.sinceNs());
    }

    static double until(Incident incident) {
        return SimulatedRoute.secondsOf(incident.untilNs());
    }

    static Incident only(List<Incident> incidents) {
        assertThat(incidents).extracting(Incident::headline).hasSize(1);
        return incidents.get(0);
    }

    private void slowWhere(Predicate<Arrival> hit, double ms) {
        route.takes = request -> request.about(hit.test(request) ? ms : 10, 0.25);
    }

    @Test
    void aSlowdownIsToldInEachWindowCountedOnceAndEnds() {
        long[] slow = {0};
        slowWhere(request -> request.time() >= ONSET && request.time() < 4000 && ++slow[0] > 0, 200);
        Assessor assessor = new Assessor(10);
        List<Finding> findings = route.run(5000);
        findings.forEach(assessor::add);
        Incident incident = only(assessor.assess().incidents());

        assertThat(findings).extracting(Finding::id).doesNotHaveDuplicates();
        assertThat(findings.stream()
                        .mapToDouble(one -> SimulatedRoute.secondsOf(one.cases().endNs()))
                        .distinct())
                .containsSequence(DoubleStream.iterate(ONSET + 30, end -> end <= 4000, end -> end + 10)
                        .boxed()
                        .toList());
        assertThat(incident.occurrences()).isEqualTo(slow[0]);
        assertThat(since(incident)).isEqualTo(ONSET);
        assertThat(until(incident)).isCloseTo(4000, within(10.0));
        assertThat(incident)
                .extracting(
                        Incident::method,
                        Incident::route,
                        Incident::step,
                        Incident::cause,
                        Incident::severity,
                        Incident::state,
                        Incident::ending)
                .containsExactly(
                        "GET",
                        "/pay",
                        "db",
                        "waiting",
                        Severity.WARNING,
                        Incident.State.ENDED,
                        RouteFacts.Ending.RECOVERED);
    }

    @Test
    void oneThatCreepsForHoursIsFound() {
        route.takes = request -> request.about(10, 0.25) * Math.pow(2, Math.max(0, request.time() - ONSET) / 7200);

        assertThat(only(route.incidents(6 * 3600)).state()).isEqualTo(Incident.State.OPEN);
    }

    @Test
    void oneThatRecursEachMinuteStaysOpenInBetween() {
        route.rate = time -> 50;
        route.takes = request ->
                request.about(10, 0.25) + (request.time() < ONSET ? 0 : Math.max(0, 2000 - request.time() % 60 * 1000));
        List<Finding> findings = route.run(3000);

        assertThat(findings).isNotEmpty().allMatch(one -> one.ending() == null);
        assertThat(SimulatedRoute.secondsOf(findings.get(0).cases().endNs())).isLessThanOrEqualTo(ONSET + 130);
    }

    @Test
    void oneInTheTailSaysSo() {
        route.rate = time -> 50;
        slowWhere(request -> request.time() >= ONSET && request.chance(0.03), 500);

        assertThat(only(route.incidents(1200)).headline())
                .matches("the slowest [234]\\.\\d% of GET /pay went from .* ms, waiting in db.*");
    }

    @Test
    void aBaselineLearnsNoOutageUntilItIsTheNewNormal() {
        route.thresholds = Thresholds.DEFAULT.with(RouteJudge.NEW_NORMAL, 7200e9);
        slowWhere(request -> request.time() >= ONSET, 200);
        Incident incident = only(route.incidents(12_000));

        assertThat(until(incident)).isCloseTo(ONSET + 7200, within(60.0));
        assertThat(incident.ending()).isEqualTo(RouteFacts.Ending.NEW_NORMAL);
        assertThat(incident.headline()).contains("counts as normal now");
    }

    @Test
    void aDeployIsSetAgainstTheReleaseBefore() {
        route.hosts = 3;
        route.deployEvery = 1200;
        slowWhere(request -> request.release() == 1, 100);
        Incident incident = only(route.incidents(3000));

        assertThat(incident.hosts()).containsExactlyInAnyOrder("web-0", "web-1", "web-2");
        assertThat(since(incident)).isBetween(1200.0, 1320.0);
        assertThat(incident.state()).as("after the next deploy").isEqualTo(Incident.State.ENDED);
    }

    @Test
    void trafficThatIsTooThinOnAnyHostAddsUpAndIsToldEveryMinute() {
        route.hosts = 200;
        route.rate = time -> 0.05;
        slowWhere(request -> request.time() >= 3600, 200);
        double[] told = route.run(5400).stream()
                .mapToDouble(one -> SimulatedRoute.secondsOf(one.cases().endNs()))
                .distinct()
                .toArray();

        assertThat(told[0]).isLessThan(3600 + 400);
        assertThat(told).hasSize((int) (5400 - told[0]) / 60 + 1);
    }

    @Test
    void oneSlowHostIsNamedAloneThoughEveryHostHasSlowRequests() {
        route.hosts = 8;
        route.rate = time -> 40;
        slowWhere(request -> request.chance(0.01) || (request.host() == 5 && request.time() >= ONSET), 100);

        assertThat(only(route.incidents(3600)).hosts()).containsExactly("web-5");
    }

    @Test
    void aHostThatAlwaysWasSlowIsSetAgainstTheOthersUntilThatIsNormal() {
        route.hosts = 8;
        route.deployEvery = 3000;
        route.rate = time -> 40;
        route.thresholds = Thresholds.DEFAULT.with(RouteJudge.NEW_NORMAL, 7200e9);
        slowWhere(request -> request.host() == 5, 100);
        Incident incident = only(route.incidents(10_000));

        assertThat(incident.headline()).contains("where other hosts take").endsWith("on web-5");
        assertThat(incident.ending()).isEqualTo(RouteFacts.Ending.NEW_NORMAL);
    }

    @Test
    void clientsThatGiveUpMeanThatTheRouteIsDown() {
        route.takes = request -> request.time() < ONSET ? 10 : 10_000;

        assertThat(route.incidents(1200).get(0))
                .extracting(Incident::kind, Incident::severity, Incident::state)
                .containsExactly(RouteSlower.KIND, Severity.CRITICAL, Incident.State.OPEN);
    }

    @Test
    void anIgnoredRouteRaisesNothing() {
        route.thresholds = new Thresholds(Map.of(), List.of(), List.of(), List.of("GET /pay"));
        route.takes = request -> request.time() < ONSET ? 10 : 10_000;

        assertThat(route.run(1200)).isEmpty();
    }

    @Test
    void noiseFromWindowToWindowIsNoChange() {
        for (int seed = 0; seed < 30; seed++) {
            SimulatedRoute noisy = new SimulatedRoute("/noisy", seed);
            long first = 1000L * seed;
            noisy.takes = request ->
                    10 * Math.exp(0.2 * new SplittableRandom(first + (long) request.time() / 10).nextGaussian());

            assertThat(noisy.run(3000)).as("seed %s", seed).isEmpty();
        }
    }

    @Test
    void streamsThatEndOnlyLongAfterReadingBeganAreNoChange() {
        route.rate = time -> 20;
        route.takes = request -> 90_000 * request.random().nextExponential();

        assertThat(route.run(1800))
                .filteredOn(one -> one.kind().equals(RouteSlower.KIND))
                .isEmpty();
    }

    @Test
    void stateIsSmallAndMakesNoDifferenceThroughItsBytes() {
        List<List<Finding>> runs = new ArrayList<>();
        for (boolean restoring : List.of(false, true)) {
            SimulatedRoute busy = HealthyFleet.route(3, 1);
            ToDoubleFunction<Arrival> usual = busy.takes;
            busy.restoring = restoring;
            busy.fails = request -> request.time() > 5000 && request.chance(0.1);
            busy.takes = request -> request.time() > 6000 && request.chance(0.05)
                    ? Double.POSITIVE_INFINITY
                    : usual.applyAsDouble(request) * (request.time() > 4000 ? 9 : 1);
            runs.add(busy.run(7000));
            assertThat(busy.mostProcessBytes).isLessThan(10_000);
            assertThat(busy.mostServiceBytes).isLessThan(20_000);
        }

        assertThat(runs.get(0)).extracting(Finding::kind).containsAll(RouteJudge.KINDS);
        assertThat(runs.get(1)).isEqualTo(runs.get(0));
    }

    @Test
    @Tag("slow")
    void aHealthyWeekOfEveryFifthRouteRaisesNoWarning() {
        assertThat(HealthyFleet.weekOfWarnings(1, 5)).isEmpty();
    }
}
