package dev.pollwatch.diagnose;

import static dev.pollwatch.diagnose.Scene.HERE;
import static dev.pollwatch.diagnose.Scene.MS;
import static dev.pollwatch.diagnose.Scene.THERE;
import static dev.pollwatch.diagnose.Scene.problems;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

import dev.pollwatch.diagnose.load.SchedulingDelay;
import dev.pollwatch.diagnose.machine.ProcessPaused;
import dev.pollwatch.diagnose.polls.LongPoll;
import dev.pollwatch.diagnose.polls.StuckWorker;
import dev.pollwatch.diagnose.rule.Blame;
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

/** What the machine did to a process is told from what its code did. */
class CodeOrMachineTest {
    private static final String[] SLEEPING = {"clock_nanosleep", "shop::rules::load"};

    @TempDir
    Path folder;

    @Test
    void aCpuQuotaIsTheMachinesFaultAndNamesNoFunction() throws IOException {
        Service service = new Service(2, 20_000);
        for (int ms = 100; ms < 19_900; ms += 200) {
            service.pause(ms, ms + 60).switchedOut(ms - 0.15, 0, HERE, 60.3, "shop::flags::match_rule");
        }
        List<Finding> found =
                service.traffic(0, 20_000, 4).traffic(1, 20_000, 4).findings(folder);
        assertThat(problems(found))
                .extracting(Finding::kind, Finding::cause)
                .contains(tuple(ProcessPaused.KIND, "repeated_pauses"));
        assertThat(found).allSatisfy(one -> {
            assertThat(one.kind().blame(one.cause())).isEqualTo(Blame.MACHINE);
            assertThat(one.message()).doesNotContain("match_rule", "spawn_blocking", "stalled");
            assertThat(one.suspect().function()).isNull();
        });
    }

    @Test
    void oneBriefPauseIsNoProblem() throws IOException {
        assertThat(new Service(1, 10_000)
                        .pause(5000, 5060)
                        .traffic(0, 10_000, 4)
                        .findings(folder))
                .isEmpty();
    }

    /** The longer one goes on past the end of a segment. */
    @ParameterizedTest
    @ValueSource(ints = {3000, 14_000})
    void aPausedProcessHasNoStuckWorkerAndNoTasksThatNeverRan(int pauseMs) throws IOException {
        Service service = new Service(2, 30_000)
                .pause(4000, 4000 + pauseMs)
                .switchedOut(3999.9, 0, HERE, pauseMs + 0.2, "shop::flags::match_rule")
                .spawn(3999.95, 99, THERE)
                .turn(4000.3 + pauseMs, 1, 99, THERE, 0.1, 0.1);
        assertThat(problems(
                        service.traffic(0, 30_000, 10).traffic(1, 30_000, 10).findings(folder)))
                .filteredOn(one -> one.kind() != IncompleteData.KIND)
                .singleElement()
                .satisfies(one -> {
                    assertThat(one.kind()).isEqualTo(ProcessPaused.KIND);
                    assertThat(one.cases().worst().value()).isCloseTo(pauseMs * MS, within(20 * MS));
                });
    }

    @ParameterizedTest
    @CsvSource({"true,0", "false,2000"})
    void aLongPollStallsItsRuntimeOnlyIfNoOtherWorkerServes(boolean otherServes, long stallMs) throws IOException {
        Service service = new Service(2, 10_000).computing(5000, 0, HERE, 2000, "shop::jobs::compact");
        if (!otherServes) {
            service.hold(5000, 7000, 1);
        }
        assertThat(service.traffic(1, 10_000, 20).findings(folder))
                .filteredOn(one -> one.kind() == LongPoll.KIND)
                .singleElement()
                .extracting(Finding::harm)
                .satisfies(harm -> {
                    assertThat(harm.longestStallNs()).isCloseTo(stallMs * MS, within(MS));
                    assertThat(harm.runtimeStalledNs()).isEqualTo(harm.longestStallNs());
                });
    }

    @Test
    void timeInPageFaultsIsCpuTimeByTheThreadsClock() throws IOException {
        Service service = new Service(2, 10_000).traffic(1, 10_000, 10);
        for (int ms = 500; ms < 10_000; ms += 1000) {
            service.turn(ms, 0, 20, HERE, 40, 40).sample(ms + 20, 0, true, "__memset_avx2", "shop::scan::fill");
        }
        assertThat(service.findings(folder))
                .extracting(Finding::cause, one -> one.suspect().function())
                .containsExactly(tuple("cpu", "shop::scan::fill"));
    }

    @Test
    void pageFaultsThatLeavePollsShortRaiseNothing() throws IOException {
        Service service = new Service(2, 10_000).traffic(1, 10_000, 10);
        for (int ms = 500; ms < 10_000; ms += 100) {
            service.turn(ms, 0, 20, HERE, 4, 4).sample(ms + 2, 0, true, "__memset_avx2", "shop::scan::fill");
        }
        assertThat(service.findings(folder)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"1,30,unknown,INFO", "2,30,unknown,INFO", "3,30,off_cpu,WARNING", "1,400,off_cpu,CRITICAL"})
    void withoutSwitchSamplesAWaitIsTheCodesIfItRecursOrIsLong(int polls, int tookMs, String cause, Severity severity)
            throws IOException {
        Service service = new Service(2, 10_000).traffic(1, 10_000, 10);
        for (int poll = 1; poll <= polls; poll++) {
            service.switchedOut(poll * 1000, 0, HERE, tookMs);
        }
        assertThat(service.findings(folder))
                .extracting(Finding::cause, Finding::severity)
                .containsExactly(tuple(cause, severity));
    }

    @Test
    void aWaitOfSecondsInASystemCallIsNeverTakenForPreemption() throws IOException {
        assertThat(new Service(2, 10_000)
                        .traffic(1, 10_000, 10)
                        .switchedOut(1000, 0, HERE, 3000, "read", "shop::rules::load")
                        .findings(folder))
                .extracting(Finding::kind, Finding::cause, one -> one.suspect().function())
                .containsExactlyInAnyOrder(
                        tuple(StuckWorker.KIND, "off_cpu", "shop::rules::load"),
                        tuple(LongPoll.KIND, "off_cpu", "shop::rules::load"));
    }

    @ParameterizedTest
    @CsvSource({
        "recv, mail::orders::notify_customer, off_cpu",
        "read, mail::Accounts::unlock, off_cpu",
        "syscall, mail::devices::wake_sleepers, off_cpu",
        "syscall, event_listener::Event::notify, preempted"
    })
    void aWaitIsNotTakenForAWakeUpByItsCallersName(String call, String caller, String cause) throws IOException {
        Service service = new Service(2, 10_000).traffic(1, 10_000, 10);
        for (int ms = 1000; ms <= 3000; ms += 1000) {
            service.switchedOut(ms, 0, HERE, 30, call, caller);
        }
        assertThat(service.findings(folder)).extracting(Finding::cause).containsExactly(cause);
    }

    /** In both, the recorder's thread is late once a second, as it is when cores are short. */
    @ParameterizedTest
    @CsvSource({"9, load", "1, machine"})
    void aFullRuntimeIsOverloadedThoughAnotherIsIdle(int pollsInTenMs, String cause) throws IOException {
        Service service = new Service(4, 10_000, "runtime.main", "0", "runtime.background", "1,2,3");
        for (int ms = 500; ms < 10_000; ms += 1000) {
            service.pause(ms, ms + 1);
        }
        for (int ms = 10; ms < 9990; ms += 10) {
            service.unpark(ms, 0).park(ms + pollsInTenMs + 0.1, 0);
            for (int poll = 0; poll < pollsInTenMs; poll++) {
                service.wake(ms + poll - 6, 0, 20 + poll).poll(ms + poll + 0.01, 0, 20 + poll, HERE, 0.95, 0.95);
            }
        }
        assertThat(service.findings(folder))
                .filteredOn(one -> one.kind() == SchedulingDelay.KIND)
                .extracting(Finding::cause)
                .containsExactly(cause);
    }

    @Test
    void aPreemptedPollBesideARealFaultStaysInfo() throws IOException {
        Service service =
                new Service(2, 10_000).traffic(1, 10_000, 10).switchedOut(500, 0, HERE, 45, "shop::http::parse");
        for (int ms = 1000; ms < 10_000; ms += 1000) {
            service.switchedOut(ms, 0, HERE, 30, SLEEPING);
        }
        assertThat(service.findings(folder))
                .extracting(
                        Finding::cause, Finding::severity, one -> one.cases().count())
                .containsExactlyInAnyOrder(
                        tuple("off_cpu", Severity.WARNING, 9L), tuple("preempted", Severity.INFO, 1L));
    }
}
