package dev.pollwatch.diagnose;

import static dev.pollwatch.diagnose.Scene.HERE;
import static dev.pollwatch.diagnose.Scene.MS;
import static dev.pollwatch.diagnose.Scene.S;
import static dev.pollwatch.diagnose.Scene.THERE;
import static dev.pollwatch.diagnose.Scene.problems;
import static dev.pollwatch.diagnose.Scene.run;
import static dev.pollwatch.support.TraceWriter.opened;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.pollwatch.diagnose.load.SchedulingDelay;
import dev.pollwatch.diagnose.machine.CpuContention;
import dev.pollwatch.diagnose.machine.ProcessPaused;
import dev.pollwatch.diagnose.memory.TaskLeak;
import dev.pollwatch.diagnose.polls.LockContention;
import dev.pollwatch.diagnose.polls.LongPoll;
import dev.pollwatch.diagnose.polls.StuckWorker;
import dev.pollwatch.diagnose.polls.TasksNeverRan;
import dev.pollwatch.diagnose.rule.Blame;
import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.ingest.segment.Anomaly;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Situations that look like another. Each goes wrong without one condition of one rule. */
class LookAlikesTest {
    @TempDir
    Path folder;

    @Test
    void aCrowdedHostWithoutSwitchSamplesIsNotBlamedOnItsBusiestRoute() throws IOException {
        Service service = new Service(2, 40_000).traffic(1, 40_000, 4);
        for (int ms = 500; ms < 40_000; ms += 1000) {
            service.switchedOut(ms, 0, HERE, 25);
            if (ms < 33_000) {
                service.recorderWaits(ms, 10);
            }
        }

        assertThat(service.findings(folder))
                .extracting(Finding::blame)
                .contains(Blame.MACHINE)
                .doesNotContain(Blame.CODE);
    }

    @Test
    void briefWaitsThatDelayOthersDoNotExplainOneLongPoll() throws IOException {
        Service service = new Service(1, 10_000).switchedOut(9500, 0, HERE, 30);
        for (int ms = 1000; ms <= 5000; ms += 1000) {
            service.unpark(ms - 0.02, 0)
                    .poll(ms, 0, 20, HERE, 7, 0.1)
                    .wake(ms + 0.1, 0, 21)
                    .poll(ms + 7.01, 0, 21, THERE, 0.1, 0.1)
                    .park(ms + 7.2, 0);
        }

        assertThat(service.findings(folder)).extracting(Finding::cause).containsExactly("unknown");
    }

    @Test
    void aWorkerThatNeverParksHasNoSamplesAndIsNotCalledBlocked() throws IOException {
        TraceWriter trace = Scene.profiled(0);
        for (long startNs = S; startNs <= 3 * S; startNs += S) {
            trace.poll(startNs, startNs + 40 * MS, 0, 1, HERE).sample(startNs + MS, 100, true, "app::render");
        }

        assertThat(run(folder, trace).findings)
                .singleElement()
                .satisfies(one -> assertThat(one.message()).contains("never parked"));
    }

    @Test
    void withoutAProfilerTheThreadsClockStillShowsAWait() throws IOException {
        TraceWriter trace = opened(0);
        for (long startNs = S; startNs <= 3 * S; startNs += S) {
            trace.unpark(startNs - 1, 0, 100, 0, null)
                    .poll(startNs, startNs + 30 * MS, 0, 1, HERE)
                    .park(startNs + 31 * MS, 0, 100, 1000);
        }

        assertThat(run(folder, trace).findings).extracting(Finding::cause).containsExactly("off_cpu");
    }

    @Test
    void aThreadThatASwampedHostLeavesWaitingIsNotStuck() throws IOException {
        Service service = new Service(2, 10_000)
                .traffic(1, 10_000, 4)
                .switchedOut(2000, 0, HERE, 1200, "shop::flags::match_rule")
                .recorderWaits(2200, 900);

        assertThat(service.findings(folder))
                .extracting(Finding::kind, Finding::cause)
                .containsExactly(tuple(LongPoll.KIND, "preempted"));
    }

    @Test
    void aWorkerThatIsPreemptedBetweenPollsDoesNoUnpolledWork() throws IOException {
        Service service = new Service(2, 10_000)
                .traffic(1, 10_000, 4)
                .unpark(2000, 0)
                .sample(2000.1, 0, false, "shop::flags::match_rule")
                .park(2150, 0);

        assertThat(service.findings(folder)).isEmpty();
    }

    @Test
    void withoutTokioUnstableTimeBetweenRecordedPollsIsOnlyUnrecordedPolls() throws IOException {
        Service service = new Service(
                        1,
                        10_000,
                        "tokio.poll_coverage",
                        "dial9-spawns-only",
                        "tokio.unstable",
                        "false",
                        "tokio.local_queue",
                        "false")
                .unpark(2000, 0)
                .park(2300, 0);
        for (int ms = 2001; ms < 2300; ms += 10) {
            service.sample(ms, 0, true, "shop::routes::cart");
        }

        assertThat(service.poll(2299, 0, 20, HERE, 0.1, 299).findings(folder)).isEmpty();
    }

    @Test
    void fiftyEightWaitsOfOneCallWithoutSwitchSamplesAreOneFault() throws IOException {
        Service service = new Service(2, 30_000).traffic(1, 30_000, 4);
        for (int poll = 0; poll < 58; poll++) {
            int ms = 100 + 500 * poll;
            double tookMs = poll % 3 == 0 ? 15 : 40;
            service.switchedOut(ms, 0, HERE, tookMs)
                    .request(ms, 0, tookMs, "/Ledger/Post")
                    .switchedOut(ms + 200, 0, THERE, 1.5)
                    .switchedOut(ms + 300, 0, THERE, 1.5)
                    .switchedOut(ms + 350, 0, THERE, 1.5)
                    .switchedOut(ms + 400, 0, THERE, 1.5);
        }
        List<Finding> found = service.recorderWaits(9100, 20).findings(folder);

        assertThat(found).extracting(Finding::subject).containsOnly("off_cpu " + HERE + " /Ledger/Post");
        assertThat(Scene.occurrences(found)).isEqualTo(58);
        assertThat(found).noneMatch(one -> one.message().contains("CPU limit"));
    }

    @Test
    void aStalledDiskThatStopsTheRecorderTooLeavesTheCallASuspect() throws IOException {
        Service service = new Service(2, 20_000);
        for (int ms = 1000; ms < 19_000; ms += 3000) {
            service.pause(ms + 1, ms + 605).switchedOut(ms, 0, HERE, 607, "write", "shop::audit::append");
        }
        List<Finding> found = service.traffic(1, 20_000, 20).findings(folder);

        assertThat(found)
                .extracting(Finding::kind, one -> one.suspect().function())
                .containsOnly(
                        tuple(LongPoll.KIND, "shop::audit::append"), tuple(ProcessPaused.KIND, "shop::audit::append"));
        assertThat(found)
                .allSatisfy(one -> assertThat(one.message())
                        .contains("disk's latency")
                        .doesNotContainIgnoringCase("no code", "no function"));
    }

    @ParameterizedTest
    @CsvSource({"false,unknown", "true,load"})
    void aDelayIsLoadOnlyIfItsWorkerRan(boolean ran, String cause) throws IOException {
        Service service = new Service(1, 10_000);
        for (int ms = 100; ms < 9900; ms += 100) {
            service.wake(ms, 0, 21)
                    .unpark(ran ? ms : ms + 7.9, 0)
                    .poll(ms + 8, 0, 21, THERE, 0.1, 0.1)
                    .park(ms + 8.2, 0);
            for (int poll = 0; ran && poll < 8; poll++) {
                service.poll(ms + poll + 0.01, 0, 30 + poll, HERE, 0.95, 0.95);
            }
        }

        assertThat(service.findings(folder))
                .extracting(Finding::kind, Finding::cause)
                .containsExactly(tuple(SchedulingDelay.KIND, cause));
    }

    @Test
    void aLocationsDelaysAreExplainedThoughThousandsOfOthersCameFirst() throws IOException {
        Service service = new Service(1, 10_000).unpark(1000, 0).park(1400, 0);
        for (int task = 0; task < 3000; task++) {
            service.wake(1000.01, 0, 100 + 4 * task)
                    .poll(1010 + task * 0.1, 0, 100 + 4 * task, task < 2980 ? HERE : THERE, 0.09, 0.13);
        }

        assertThat(service.findings(folder))
                .extracting(Finding::location, Finding::cause)
                .containsExactlyInAnyOrder(tuple(HERE, "load"), tuple(THERE, "load"));
    }

    @Test
    void tasksThatWaitThroughPausesOfAWorkerThatNeverParksAreTheMachines() throws IOException {
        Service service = new Service(1, 10_000).unpark(1, 0);
        for (int ms = 100; ms < 9900; ms += 500) {
            service.poll(ms - 1, 0, 20, HERE, 0.1, 0.1)
                    .wake(ms - 0.5, 0, 21)
                    .pause(ms, ms + 60)
                    .poll(ms + 61, 0, 21, THERE, 0.1, 0.1);
        }

        assertThat(service.findings(folder))
                .filteredOn(one -> one.kind() == SchedulingDelay.KIND)
                .extracting(Finding::cause)
                .containsExactly("machine");
    }

    @Test
    void aDelayBehindSeveralLongPollsInARowIsTheirs() throws IOException {
        Service service = new Service(1, 10_000);
        for (int ms = 100; ms < 9900; ms += 500) {
            service.unpark(ms - 0.1, 0)
                    .wake(ms - 0.05, 0, 21)
                    .poll(ms + 100.5, 0, 21, THERE, 0.1, 0.1)
                    .park(ms + 101, 0);
            for (int poll = 0; poll < 5; poll++) {
                service.poll(ms + 20 * poll, 0, 30 + poll, HERE, 19.9, 19.9);
            }
        }

        assertThat(service.findings(folder))
                .filteredOn(one -> one.kind() == SchedulingDelay.KIND)
                .extracting(Finding::cause)
                .containsExactly("long_polls");
    }

    @Test
    void aCpuQuotaThatCatchesWaitsForALockIsNoContention() throws IOException {
        Service service = new Service(2, 10_000).traffic(1, 90, 4);
        for (int ms = 100; ms < 9900; ms += 200) {
            service.pause(ms, ms + 60)
                    .switchedOut(
                            ms - 0.15,
                            0,
                            HERE,
                            60.3,
                            "syscall",
                            "std::sys::sync::mutex::futex::Mutex::lock_contended",
                            "shop::prices::read");
        }

        assertThat(service.findings(folder)).extracting(Finding::blame).containsOnly(Blame.MACHINE);
    }

    @Test
    void futexCallsThatLastNoLongerThanPreemptionsMayBeWakeUps() throws IOException {
        Service service = new Service(2, 10_000);
        for (int ms = 100; ms < 9900; ms += 200) {
            service.switchedOut(ms, 0, HERE, 3, "syscall", "shop::prices::read")
                    .switchedOut(ms + 50, 1, HERE, 3, "shop::http::parse");
        }

        assertThat(service.findings(folder)).extracting(Finding::kind).doesNotContain(LockContention.KIND);
    }

    @ParameterizedTest
    @CsvSource({"1,false", "10,true"})
    void aSampledSwitchStandsForAsManyAsTheRecorderSkips(String interval, boolean contended) throws IOException {
        Service service = new Service(2, 10_000, "sched.profile.sample_interval", interval);
        for (int ms = 100; ms < 9900; ms += 2000) {
            service.switchedOut(ms, 0, HERE, 3, "syscall", "shop::prices::read");
        }

        assertThat(service.findings(folder))
                .extracting(Finding::kind)
                .isEqualTo(contended ? List.of(LockContention.KIND) : List.of());
    }

    @Test
    void tasksBehindAStuckWorkerAreItsHarmAndNoFindingOfTheirOwn() throws IOException {
        Service service = new Service(1, 10_000)
                .unpark(1999, 0)
                .poll(2000, 0, 20, HERE, 3000, 0.1)
                .sample(2000.1, 0, false, "clock_nanosleep", "shop::rules::load")
                .wake(2100, 0, 21)
                .poll(5000.1, 0, 21, THERE, 0.1, 0.1)
                .park(5001, 0);

        assertThat(service.findings(folder)).extracting(Finding::kind).containsOnly(StuckWorker.KIND, LongPoll.KIND);
    }

    @Test
    void aLostWakeUpThatTheNextOneMendsIsStillReported() throws IOException {
        Service service = new Service(1, 10_000)
                .traffic(0, 2000, 10)
                .wake(2100, 0, 21)
                .unpark(5000, 0)
                .poll(5000.1, 0, 21, THERE, 0.1, 0.1)
                .park(5001, 0);

        assertThat(service.findings(folder)).extracting(Finding::kind).containsExactly(TasksNeverRan.KIND);
    }

    @Test
    void oneStaleWakerOfATaskWhoseEndIsNotRecordedIsNoReadyTask() throws IOException {
        assertThat(new Service(1, 20_000).traffic(0, 2000, 10).wake(2100, 0, 10).findings(folder))
                .isEmpty();
    }

    @Test
    void aLargeProcessThatCreepsByAFewPercentDoesNotLeak() throws IOException {
        assertThat(new Service(1, 90_000)
                        .peakRss(ms -> 4000 + ms / 1000)
                        .traffic(0, 90_000, 100)
                        .findings(folder))
                .isEmpty();
    }

    /** A gauge every 10 s, for 40 minutes. */
    @ParameterizedTest
    @CsvSource({"false,true", "true,false"})
    void fiveMoreTasksAMinuteAreALeakUnlessTheLoadGrowsWithThem(boolean loadGrows, boolean leaks) throws IOException {
        TraceWriter trace = opened(0);
        long task = 0;
        for (int window = 0; window < 240; window++) {
            int alive = 40 + 5 * window / 6;
            trace.queue(window * 10 * S + MS, "main", 0, alive);
            for (int ended = 0; ended < (loadGrows ? alive : 40); ended++) {
                trace.spawn(window * 10 * S + S + ended, ++task, HERE, true)
                        .terminate(window * 10 * S + 2 * S + ended, task);
            }
        }

        assertThat(Scene.findings(run(folder, trace), TaskLeak.KIND).isEmpty()).isNotEqualTo(leaks);
    }

    @Test
    void whatTheDiagnosisHasNoRoomForIsCounted() throws IOException {
        TraceWriter trace = Scene.profiled(0);
        for (int poll = 1; poll <= 600; poll++) {
            trace.poll(poll * 30 * MS, poll * 30 * MS + 25 * MS, 0, poll, "src/many.rs:" + poll + ":1");
        }
        LocalRun run = run(folder, trace);

        assertThat(run.segments.get(0).anomalies().counts()).containsEntry(Anomaly.DROPPED_EVIDENCE, 88L);
        assertThat(Scene.occurrences(run.findings)).isEqualTo(600);
    }

    @Test
    void stacksThatEndInNativeCodeNameNoBystander() throws IOException {
        List<Finding> found =
                problems(LocalRun.of(Scene.recording("traces/services/orders/client-per-request")).findings);

        assertThat(found)
                .extracting(
                        one -> one.suspect().route(),
                        Finding::cause,
                        one -> one.suspect().function())
                .containsOnly(tuple("/quote/{id}", "cpu", null), tuple("/quote/{id}", "running", null));
        assertThat(found)
                .filteredOn(one -> one.requests() == null)
                .allSatisfy(one -> assertThat(one.message()).contains("native code with no frame pointers"));
    }

    @Test
    void aLeakIsNotBlamedOnTheManyTasksThatAnotherRuntimeKeeps() throws IOException {
        Service service = new Service(2, 60_000)
                .aliveTasks(ms -> 5000, ms -> 5 + ms / 100)
                .traffic(0, 60_000, 100);
        for (int task = 0; task < 5000; task++) {
            service.spawn(1 + task * 0.01, 100_000 + task, THERE)
                    .turn(100 + task, 1, 100_000 + task, THERE, 0.05, 0.05);
        }
        for (int ms = 5; ms < 60_000; ms += 100) {
            service.spawn(ms, 100 + ms, HERE);
        }

        assertThat(service.findings(folder))
                .filteredOn(one -> one.kind() == TaskLeak.KIND)
                .extracting(Finding::location)
                .containsOnly(HERE);
    }

    @Test
    void lockWaitsOfWhichOneInTenIsSampledAreNoBlockingCalls() throws IOException {
        Service service = new Service(2, 10_000, "sched.profile.sample_interval", "10");
        for (int wait = 0; wait < 400; wait++) {
            String[] sampled = wait % 10 == 0
                    ? new String[] {
                        "syscall", "std::sys::sync::mutex::futex::Mutex::lock_contended", "shop::prices::read"
                    }
                    : new String[0];
            service.switchedOut(100 + 20 * wait, 0, HERE, 3, sampled);
        }

        assertThat(service.findings(folder)).extracting(Finding::kind).containsOnly(LockContention.KIND);
    }

    @Test
    void anIgnoredLocationsWaitHidesNoOtherWaitsForItsLock() throws IOException {
        Service service = new Service(2, 10_000)
                .option("findings.ignore-locations", THERE)
                .switchedOut(50, 1, THERE, 8, "syscall", "shop::prices::read");
        for (int ms = 100; ms < 9900; ms += 200) {
            service.switchedOut(ms, 0, HERE, 3, "syscall", "shop::prices::read");
        }

        assertThat(service.findings(folder))
                .filteredOn(one -> one.kind() == LockContention.KIND)
                .extracting(Finding::location, one -> one.cases().count())
                .containsExactly(tuple(HERE, 49L));
    }

    @Test
    void onePollInPageFaultsHasNoSamplesAndStillComputes() throws IOException {
        assertThat(new Service(2, 10_000)
                        .traffic(1, 10_000, 10)
                        .turn(500, 0, 20, HERE, 80, 80)
                        .findings(folder))
                .extracting(Finding::cause)
                .containsExactly("cpu");
    }

    @Test
    void aVeryLongPollWithNoProfilerAndNoClockIsNotCalledAWait() throws IOException {
        assertThat(run(folder, opened(0).poll(S, S + 400 * MS, 0, 1, HERE)).findings)
                .extracting(Finding::cause)
                .containsExactly("unknown");
    }

    @Test
    void withoutSwitchSamplesShortWaitsAreNotCalledPreemption() throws IOException {
        Service service = new Service(1, 10_000);
        for (int ms = 100; ms < 9900; ms += 50) {
            service.switchedOut(ms, 0, HERE, 3);
        }

        assertThat(service.findings(folder))
                .extracting(Finding::kind, Finding::cause)
                .containsExactly(tuple(CpuContention.KIND, "unknown"));
    }

    @Test
    void onePauseUnderARaisedLimitIsNotCalledRepeated() throws IOException {
        assertThat(new Service(1, 10_000)
                        .option("findings.process-paused", "2s")
                        .pause(5000, 5900)
                        .traffic(0, 10_000, 4)
                        .findings(folder))
                .isEmpty();
    }

    /** Some thirty large buffers come and go, so the level wanders. With these seeds it ends on a steady rise. */
    @ParameterizedTest
    @ValueSource(ints = {44, 77})
    void aHeapThatWandersIsNoLeak(int seed) throws IOException {
        Random random = new Random(seed);
        Service service = new Service(1, 30_000).option("window", "2s").traffic(0, 30_000, 100);
        for (int held = 0; held < 60; held++) {
            for (double ms = 1; ms < 30_000; ) {
                double freedMs = ms - 10_000 * Math.log(random.nextDouble());
                if (random.nextBoolean()) {
                    service.allocate(ms, freedMs, 8, "shop::upload::buffer");
                }
                ms = freedMs;
            }
        }

        assertThat(service.findings(folder)).isEmpty();
    }
}
