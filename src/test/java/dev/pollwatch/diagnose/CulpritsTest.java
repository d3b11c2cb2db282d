package dev.pollwatch.diagnose;

import static dev.pollwatch.diagnose.Scene.HERE;
import static dev.pollwatch.diagnose.Scene.MS;
import static dev.pollwatch.diagnose.Scene.THERE;
import static dev.pollwatch.diagnose.Scene.occurrences;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.pollwatch.diagnose.load.SchedulingDelay;
import dev.pollwatch.diagnose.machine.CpuContention;
import dev.pollwatch.diagnose.polls.LongPoll;
import dev.pollwatch.diagnose.rule.Finding;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A finding names the right code, with advice that fits it. */
class CulpritsTest {
    private static final String[] SLEEPING = {
        "clock_nanosleep", "shop::ledger::retry", "shop::ledger::post", "shop::routes::pay::{{closure}}"
    };

    @TempDir
    Path folder;

    @Test
    void twoFaultsUnderOneLocationAreTwoFindings() throws IOException {
        Service service = new Service(2, 10_000).traffic(1, 10_000, 10).switchedOut(9000, 0, HERE, 400, SLEEPING);
        for (int ms = 100; ms <= 8000; ms += 100) {
            service.computing(ms, 0, HERE, 15, "shop::thumbnail::resize");
        }
        assertThat(service.findings(folder))
                .extracting(
                        Finding::cause,
                        one -> one.suspect().function(),
                        one -> one.cases().count(),
                        one -> one.cases().worst().value())
                .containsExactlyInAnyOrder(
                        tuple("cpu", "shop::thumbnail::resize", 80L, 15 * MS),
                        tuple("off_cpu", "shop::ledger::retry", 1L, 400 * MS));
    }

    @Test
    void theSameTwoCallsRaiseNothingWhileTheyAreBrief() throws IOException {
        Service service = new Service(2, 10_000).traffic(1, 10_000, 10).switchedOut(9000, 0, HERE, 4, SLEEPING);
        for (int ms = 100; ms <= 8000; ms += 100) {
            service.computing(ms, 0, HERE, 4, "shop::thumbnail::resize");
        }
        assertThat(service.findings(folder)).isEmpty();
    }

    @Test
    void oneFunctionInManyRoutesIsOneFinding() throws IOException {
        Service service = new Service(2, 10_000).traffic(1, 10_000, 10);
        for (int poll = 1; poll <= 9; poll++) {
            service.switchedOut(poll * 1000, 0, HERE, 30, SLEEPING).request(poll * 1000, 0, 30, "/" + poll % 3);
        }
        assertThat(service.findings(folder)).singleElement().satisfies(one -> {
            assertThat(one.suspect().route()).isNull();
            assertThat(one.message()).contains("9 polls", "in /0 and 2 more routes");
        });
    }

    @Test
    void pollsWhoseSwitchWasNotSampledJoinThoseLikeThem() throws IOException {
        Service service = new Service(2, 10_000).traffic(1, 10_000, 10);
        for (int poll = 1; poll <= 9; poll++) {
            service.switchedOut(poll * 1000, 0, HERE, 30, poll % 4 == 0 ? SLEEPING : new String[0])
                    .request(poll * 1000, 0, 30, "/pay");
        }
        List<Finding> found = service.findings(folder);
        assertThat(occurrences(found)).isEqualTo(9);
        assertThat(found)
                .extracting(one -> one.suspect().route(), one -> one.suspect().function())
                .containsOnly(tuple("/pay", "shop::ledger::retry"));
    }

    @ParameterizedTest
    @CsvSource({"8,true", "1,false"})
    void aTaskInItsWakersLifoSlotNamesTheWaker(double tookMs, boolean delayed) throws IOException {
        Service service = new Service(4, 10_000);
        for (int ms = 50; ms < 10_000; ms += 50) {
            service.unpark(ms - 0.02, 0)
                    .poll(ms, 0, 20, HERE, tookMs, tookMs)
                    .wake(ms + 0.05, 20, 21)
                    .sample(ms + tookMs / 2, 0, true, "shop::decode::inflate")
                    .poll(ms + tookMs + 0.01, 0, 21, THERE, 0.1, 0.1)
                    .park(ms + tookMs + 0.2, 0);
        }
        assertThat(service.findings(folder)).hasSize(delayed ? 1 : 0).allSatisfy(one -> {
            assertThat(one.cause()).isEqualTo("waker");
            assertThat(one.location()).isEqualTo(THERE);
            assertThat(one.suspect().culprit()).isEqualTo(HERE);
            assertThat(one.message()).contains("shop::decode::inflate").doesNotContain("Add workers");
        });
    }

    @Test
    void aTaskBehindAnothersLongPollsNamesThem() throws IOException {
        Service service = new Service(1, 10_000);
        for (int ms = 100; ms < 10_000; ms += 500) {
            service.unpark(ms - 0.02, 0)
                    .poll(ms, 0, 20, HERE, 30, 0.1)
                    .sample(ms + 0.05, 0, false, SLEEPING)
                    .wake(ms + 1, 0, 21)
                    .poll(ms + 30.01, 0, 21, THERE, 0.1, 0.1)
                    .park(ms + 30.2, 0);
        }
        assertThat(service.findings(folder))
                .filteredOn(one -> one.kind() == SchedulingDelay.KIND)
                .extracting(
                        Finding::cause,
                        one -> one.suspect().culprit(),
                        one -> one.suspect().function())
                .containsExactly(tuple("long_polls", HERE, "shop::ledger::retry"));
    }

    @ParameterizedTest
    @CsvSource({
        "clock_nanosleep,tokio::time::sleep,true",
        "fsync,async form,true",
        "syscall,waiting for a lock,false",
        "write|std::io::stdio::_print,non-blocking writer,false"
    })
    void adviceFitsWhatWasWaitedFor(String leaves, String advice, boolean spawnBlockingHelps) throws IOException {
        Service service = new Service(2, 10_000).traffic(1, 10_000, 10);
        for (int ms = 1000; ms <= 3000; ms += 1000) {
            service.switchedOut(ms, 0, HERE, 30, (leaves + "|shop::audit::note").split("\\|"));
        }
        assertThat(service.findings(folder))
                .singleElement()
                .extracting(Finding::message)
                .satisfies(message -> {
                    assertThat(message).contains("shop::audit::note", advice);
                    assertThat(message.contains("to spawn_blocking")).isEqualTo(spawnBlockingHelps);
                });
    }

    @Test
    void manyShortBlockingCallsNameTheirFunction() throws IOException {
        Service service = new Service(1, 20_000);
        for (int ms = 10; ms < 20_000; ms += 50) {
            service.switchedOut(ms, 0, HERE, 3, "recv", "shop::flags::fetch");
        }
        assertThat(service.traffic(0, 20_000, 50).findings(folder))
                .extracting(Finding::kind, Finding::cause, one -> one.suspect().function())
                .containsOnly(tuple(CpuContention.KIND, "blocked", "shop::flags::fetch"));
    }

    @Test
    void aLocksHolderIsToldToLetGoOfIt() throws IOException {
        Service service = new Service(2, 10_000);
        for (int ms = 1000; ms < 10_000; ms += 1000) {
            service.computing(ms, 0, HERE, 15, "shop::prices::reprice")
                    .switchedOut(ms + 9, 1, THERE, 6.2, "syscall", "shop::prices::read");
        }
        assertThat(service.findings(folder))
                .filteredOn(one -> one.kind() == LongPoll.KIND)
                .singleElement()
                .satisfies(one -> assertThat(one.message())
                        .contains("shop::prices::reprice", "under a lock")
                        .doesNotContain("spawn_blocking"));
    }

    @ParameterizedTest
    @CsvSource({",shop::photo::shrink", "pixels,pixels::scale"})
    void anOptionOverridesWhichCratesAreOwn(String crates, String function) throws IOException {
        Service service =
                new Service(1, 10_000).computing(1000, 0, HERE, 40, "memcpy", "pixels::scale", "shop::photo::shrink");
        if (crates != null) {
            service.option("findings.own-crates", crates);
        }
        assertThat(service.findings(folder))
                .extracting(one -> one.suspect().function())
                .containsExactly(function);
    }
}
