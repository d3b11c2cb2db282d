package dev.pollwatch.diagnose.requests;

import static dev.pollwatch.diagnose.requests.SlowRoutesTest.only;
import static dev.pollwatch.diagnose.requests.SlowRoutesTest.since;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.diagnose.rule.RouteFacts;
import dev.pollwatch.diagnose.rule.Severity;
import dev.pollwatch.diagnose.verdict.Incident;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Routes that fail or hang. */
class BrokenRoutesTest {
    private static final int ONSET = 600;

    private final SimulatedRoute route = new SimulatedRoute("/pay", 1);

    @ParameterizedTest
    @CsvSource({"0.08, WARNING", "1, CRITICAL"})
    void failuresAreCriticalWhenTheRouteIsDown(double share, Severity severity) {
        route.rate = time -> 20;
        route.fails = request -> request.chance(request.time() >= ONSET ? share : 0.002);
        Incident incident = only(route.incidents(1200));

        assertThat(incident)
                .extracting(Incident::kind, Incident::cause, Incident::severity, Incident::state)
                .containsExactly(RouteFailing.KIND, "errors", severity, Incident.State.OPEN);
        assertThat(since(incident)).isCloseTo(ONSET, within(10.0));
    }

    @Test
    void aRouteThatFailsFromItsFirstRequestIsFoundAndCanBecomeNormal() {
        route.thresholds = Thresholds.DEFAULT.with(RouteJudge.NEW_NORMAL, 1800e9);
        route.fails = request -> true;
        List<Finding> findings = route.run(3600);

        assertThat(SimulatedRoute.secondsOf(findings.get(0).cases().endNs())).isEqualTo(40);
        assertThat(findings.get(findings.size() - 1).ending()).isEqualTo(RouteFacts.Ending.NEW_NORMAL);
    }

    @Test
    void onceThatIsNormalEachNewProcessOnlyWarnsOnce() {
        route.thresholds = Thresholds.DEFAULT.with(RouteJudge.NEW_NORMAL, 1800e9);
        route.deployEvery = 1200;
        route.fails = request -> true;

        assertThat(route.run(3500))
                .filteredOn(one -> SimulatedRoute.secondsOf(one.cases().endNs()) > 2400)
                .extracting(Finding::severity)
                .containsExactly(Severity.WARNING);
    }

    @Test
    void outagesThatAreFarApartAreIncidentsOfTheirOwn() {
        route.fails = request -> request.time() > ONSET && request.time() % 3000 < 1000 && request.time() % 3000 >= 940;
        List<Incident> incidents = route.incidents(5000);

        assertThat(incidents).extracting(SlowRoutesTest::since).containsExactlyInAnyOrder(940.0, 3940.0);
        assertThat(incidents).extracting(Incident::id).doesNotHaveDuplicates();
    }

    @Test
    void aTroubleThatTrafficLeftBehindEndsAndIsNotTakenForNormal() {
        route.hosts = 40;
        route.rate = time -> time < 4000 || time > 100_000 ? 0.2 : 1e-9;
        route.fails = request -> request.time() > 3000 && request.time() < 4000;

        assertThat(route.run(101_000))
                .extracting(Finding::ending)
                .contains(RouteFacts.Ending.IDLE)
                .doesNotContain(RouteFacts.Ending.NEW_NORMAL);
    }

    @Test
    void aSlowRouteWhoseClientsAllHangIsDown() {
        route.rate = time -> time < 3013 ? 20 : 1e-9;
        route.takes = request -> request.time() < ONSET ? 10 : request.time() < 3007 ? 250 : Double.POSITIVE_INFINITY;

        Incident incident = route.incidents(3100).get(0);

        assertThat(incident)
                .extracting(Incident::kind, Incident::severity)
                .containsExactly(RequestsHung.KIND, Severity.CRITICAL);
        assertThat(incident.addedNs() / 1e9 / incident.occurrences())
                .as("each hung one's loss")
                .isCloseTo(87, within(5.0));
    }

    @Test
    void aProbeThatFailsWhileItsProcessStartsAndStopsIsQuiet() {
        route.hosts = 3;
        route.deployEvery = 1800;
        route.rate = time -> 0.6;
        route.fails = request ->
                request.age() < 30 || request.age() > 1790 + (request.release() == 0 ? 60 * request.host() : 0);

        assertThat(route.run(20_000)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"0", "100"})
    void theUsualAnswersAfterManyQuickErrorsAreNotSlow(int onset) {
        route.fails = request -> request.time() >= onset && request.time() < 3000;
        route.takes = request -> request.about(route.fails.test(request) ? 0.1 : 20, 0.25);

        assertThat(only(route.incidents(4000)).kind()).isEqualTo(RouteFailing.KIND);
    }

    @Test
    void failuresHideNoSlowdown() {
        route.fails = request -> request.time() >= ONSET && request.chance(0.4);
        route.takes = request -> request.about(request.time() >= 1200 ? 200 : 20, 0.25);

        assertThat(route.incidents(1800))
                .extracting(Incident::kind)
                .containsExactlyInAnyOrder(RouteFailing.KIND, RouteSlower.KIND);
    }

    @Test
    void requestsThatHangAndAreReleasedAreOneIncident() {
        route.takes = request -> request.time() >= ONSET && request.time() < 900 ? 1000 * (903 - request.time()) : 10;
        Incident incident = only(route.incidents(1500));

        assertThat(incident)
                .extracting(Incident::kind, Incident::step, Incident::severity, Incident::state)
                .containsExactly(RequestsHung.KIND, "db", Severity.CRITICAL, Incident.State.ENDED);
        assertThat(since(incident)).isCloseTo(ONSET, within(2.0));
        assertThat(incident.occurrences()).isCloseTo(1500, within(120L));
    }

    @Test
    void aReleaseThatHangsFromItsFirstRequestIsSetAgainstTheOneBefore() {
        route.deployEvery = 1200;
        route.takes = request -> request.release() == 1 ? Double.POSITIVE_INFINITY : 10;

        assertThat(only(route.incidents(1500)).kind()).isEqualTo(RequestsHung.KIND);
    }

    @Test
    void aLongPollWhoseRequestsAlwaysWaitDoesNotHang() {
        route.takes = request -> request.chance(0.5) ? 1 : 120_000;

        assertThat(route.run(3600)).isEmpty();
    }
}
