package dev.pollwatch.diagnose;

import static dev.pollwatch.diagnose.Scene.HERE;
import static dev.pollwatch.diagnose.Scene.MS;
import static dev.pollwatch.diagnose.Scene.S;
import static dev.pollwatch.diagnose.Scene.THERE;
import static dev.pollwatch.diagnose.Scene.occurrences;
import static dev.pollwatch.diagnose.Scene.problems;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.pollwatch.diagnose.memory.MemoryGrowth;
import dev.pollwatch.diagnose.memory.TaskLeak;
import dev.pollwatch.diagnose.polls.BusyLoop;
import dev.pollwatch.diagnose.polls.LockContention;
import dev.pollwatch.diagnose.polls.TasksNeverRan;
import dev.pollwatch.diagnose.polls.UnpolledWork;
import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.diagnose.rule.Severity;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Faults that make no long poll, each beside a healthy process that looks like it. */
class SilentFaultsTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void tasksThatParkedWorkersNeverRunAreReportedWithEverySegment(boolean spawnsAreTracked) throws IOException {
        Service service = new Service(2, 60_000)
                .traffic(0, 5000, 10)
                .traffic(1, 5000, 10)
                .queued(ms -> Math.max(0, ms / 1000 - 5));
        for (int ms = 6000; spawnsAreTracked && ms < 60_000; ms += 1000) {
            service.spawn(ms, ms, HERE);
        }
        List<Finding> rows = service.findings(folder);
        assertThat(rows)
                .hasSizeGreaterThanOrEqualTo(5)
                .extracting(Finding::kind, Finding::severity, Finding::id)
                .containsOnly(
                        tuple(TasksNeverRan.KIND, Severity.CRITICAL, rows.get(0).id()));
        assertThat(occurrences(rows)).isOne();
        Finding last = rows.get(rows.size() - 1);
        assertThat(last.message()).contains("54 ready tasks");
        assertThat(last.location()).isEqualTo(spawnsAreTracked ? HERE : null);
        assertThat(last.cases().startNs()).isCloseTo(Service.wallNs(6000), within(10 * MS));
    }

    @Test
    void workersThatAreSimplyIdleRaiseNothing() throws IOException {
        assertThat(new Service(2, 60_000)
                        .traffic(0, 5000, 10)
                        .traffic(1, 5000, 10)
                        .findings(folder))
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"3000,CRITICAL", "300,WARNING", "30,"})
    void aLocalSetsHandlerThatSleepsIsUnpolledWork(int sleepMs, Severity severity) throws IOException {
        Service service = new Service(1, 30_000);
        for (int ms = 2000; ms < 30_000; ms += 10_000) {
            service.hold(ms, ms + sleepMs, 0)
                    .unpark(ms, 0)
                    .park(ms + sleepMs, 0)
                    .sample(
                            ms + 0.1,
                            0,
                            false,
                            "__GI___clock_nanosleep",
                            "std::thread::sleep",
                            "shop::routes::export::{{closure}}",
                            "tokio::task::local::LocalSet::tick");
        }
        List<Finding> found = service.traffic(0, 30_000, 100).findings(folder);
        assertThat(occurrences(found)).isEqualTo(severity == null ? 0 : 3);
        assertThat(found).allSatisfy(one -> {
            assertThat(one.kind()).isEqualTo(UnpolledWork.KIND);
            assertThat(one.severity()).isEqualTo(severity);
            assertThat(one.suspect().function()).isEqualTo("shop::routes::export");
        });
    }

    /** Task 1 is the worker's hidden one, which wakes a task that yields. */
    @ParameterizedTest
    @ValueSource(longs = {30, 1})
    void aTaskThatIsReadyAgainAtOnceForSecondsIsABusyLoop(long waker) throws IOException {
        List<Finding> found = problems(spinning(waker, 0.2, 8000).findings(folder));
        assertThat(found)
                .extracting(
                        Finding::kind, Finding::location, one -> one.suspect().function())
                .containsOnly(tuple(BusyLoop.KIND, HERE, "shop::upload::write"));
        assertThat(occurrences(found)).isOne();
        assertThat(found.get(0).cases().startNs()).isCloseTo(Service.wallNs(1000), within(MS));
    }

    @ParameterizedTest
    @CsvSource({"0.2,2000", "2,8000"})
    void aTaskThatYieldsItsWayThroughRealWorkIsNone(double pollMs, int forMs) throws IOException {
        assertThat(problems(spinning(1, pollMs, forMs).findings(folder))).isEmpty();
    }

    @Test
    void aBusyTaskThatWaitsBetweenItsPollsIsNone() throws IOException {
        Service service = new Service(1, 10_000);
        for (double ms = 1; ms < 9000; ms += 0.5) {
            service.turn(ms, 0, 30, HERE, 0.3, 0.3);
        }
        assertThat(service.findings(folder)).isEmpty();
    }

    @Test
    void aLeakInOneOfFourUnnamedRuntimesIsFoundAndDatedFromItsBeginning() throws IOException {
        Service service = new Service(4, 60_000).aliveTasks(ms -> 5, ms -> 5, ms -> 5 + ms / 10, ms -> 5);
        for (int ms = 5; ms < 60_000; ms += 10) {
            service.spawn(ms, 100 + ms, HERE).turn(ms + 0.1, 2, 100 + ms, HERE, 0.05, 0.05);
        }
        assertThat(service.findings(folder))
                .extracting(Finding::kind, Finding::location, one -> one.cases().startNs())
                .containsOnly(tuple(TaskLeak.KIND, HERE, Service.wallNs(0)));
    }

    @Test
    void unnamedRuntimesOfDifferentSizesDoNotLeak() throws IOException {
        assertThat(new Service(4, 60_000)
                        .aliveTasks(ms -> 5, ms -> 900, ms -> 5 + ms % 7000, ms -> 5)
                        .traffic(0, 60_000, 100)
                        .findings(folder))
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"2s", "10s"})
    void aLeakIsSizedAndDatedByItsOwnFunctionAmongOtherAllocations(String window) throws IOException {
        Service service = withWarmingCache(30_000).option("window", window);
        for (int ms = 14_000; ms < 30_000; ms += 1000) {
            service.allocate(ms + 1, 99_000, 8, "shop::cart::remember");
        }
        assertThat(service.findings(folder)).singleElement().satisfies(one -> {
            assertThat(one.kind()).isEqualTo(MemoryGrowth.KIND);
            assertThat(one.suspect().function()).isEqualTo("shop::cart::remember");
            assertThat(one.cases().worst().value()).isCloseTo(128L << 20, withinPercentage(10));
            assertThat(one.cases().startNs()).isCloseTo(Service.wallNs(14_000), within(2 * S));
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"2s", "10s"})
    void aCacheThatWarmsAndLevelsOffIsNoLeak(String window) throws IOException {
        assertThat(withWarmingCache(30_000)
                        .option("window", window)
                        .peakRss(ms -> 50 + Math.min(ms, 12_000) / 100)
                        .findings(folder))
                .isEmpty();
    }

    @Test
    void aResidentSizeThatKeepsRisingIsReportedWhileItLasts() throws IOException {
        List<Finding> rows = new Service(1, 90_000)
                .option("findings.memory-growth", "40s")
                .peakRss(ms -> 100 + ms / 500)
                .traffic(0, 90_000, 100)
                .findings(folder);
        assertThat(rows)
                .hasSizeGreaterThan(3)
                .extracting(Finding::kind, Finding::cause)
                .containsOnly(tuple(MemoryGrowth.KIND, "rss"));
    }

    @ParameterizedTest
    @CsvSource({"100,true", "3000,false"})
    void briefWaitsForALockNameTheWaiterAndTheHolderIfTheyAreMany(int everyMs, boolean contended) throws IOException {
        Service service = new Service(2, 10_000);
        for (int ms = 100; ms < 9900; ms += everyMs) {
            service.turn(ms, 0, 20, HERE, 4, 4)
                    .sample(ms + 2, 0, true, "shop::prices::reprice")
                    .switchedOut(ms + 1, 1, THERE, 3.1, "syscall", "shop::prices::read");
        }
        List<Finding> found = service.findings(folder).stream()
                .filter(one -> one.kind() == LockContention.KIND)
                .toList();
        assertThat(found)
                .extracting(
                        one -> one.suspect().function(), one -> one.suspect().culprit())
                .isEqualTo(contended ? List.of(tuple("shop::prices::read", "shop::prices::reprice")) : List.of());
    }

    private static Service spinning(long waker, double pollMs, int forMs) {
        Service service =
                new Service(2, 10_000).traffic(1, 10_000, 100).unpark(999.9, 0).park(1000 + forMs + pollMs, 0);
        for (double ms = 1000; ms < 1000 + forMs; ms += pollMs) {
            double endMs = ms + pollMs - 0.004;
            service.poll(ms, 0, 30, HERE, endMs - ms, pollMs).wake(endMs + (waker == 30 ? -0.002 : 0.002), waker, 30);
        }
        for (double ms = 1000.05; ms < 1000 + forMs; ms += 10) {
            service.sample(ms, 0, true, "shop::upload::write");
        }
        return service;
    }

    /** A cache fills for 12 s, while requests take and free large buffers. */
    private static Service withWarmingCache(int lengthMs) {
        Service service = new Service(1, lengthMs).traffic(0, lengthMs, 100);
        for (int ms = 0; ms < lengthMs; ms += 1000) {
            service.allocate(ms + 300, ms + 500 + ms % 3000, 40, "shop::photo::decode");
            if (ms < 12_000) {
                service.allocate(ms + 2, 99_000, 10, "shop::cache::fill");
            }
        }
        return service;
    }
}
