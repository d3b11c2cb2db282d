package dev.pollwatch.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.cli.Main;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.Launched;
import dev.pollwatch.support.RemoteDisk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A listing gives every committed row, or an error. */
@Tag("slow")
class ListingTest {
    private static final String HOUR = "worker_windows/service=café/date=2026-01-05/hour=10";
    private static final String SUM = "SELECT sum(busy_ns) FROM worker_windows";

    @TempDir
    Path folder;

    @TempDir
    Path cache;

    @BeforeEach
    void write() throws IOException {
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            out.add(out.process("café", "münchen-1", "boot").worker(0, 0, 12));
        }
    }

    @AfterEach
    void stopWatching() {
        RemoteDisk.onRequest = request -> {};
    }

    @Test
    void aBrokenHiddenLinkCostsNothing() throws IOException {
        Files.createSymbolicLink(folder.resolve(HOUR + "/.part.inprogress"), Path.of("nowhere"));

        assertThat(CliRun.rows(folder, SUM)).containsExactly("12");
    }

    @ParameterizedTest
    @ValueSource(strings = {"worker_windows", "café", "2026-01-05"})
    void aFolderThatCannotBeListedIsAnError(String name) {
        RemoteDisk.onRequest = request -> {
            if (request.startsWith("list") && request.endsWith(name)) {
                throw new IOException("slow down");
            }
        };

        CliRun.of("sql", RemoteDisk.uri(folder), SUM, "--cache", cache).assertRefused("slow down");
    }

    /** As on a cluster, where no launcher sets the locale. */
    @Test
    void aJvmThatCannotSpellANameSaysSo() throws Exception {
        List<String> command = Launched.java(Main.class, "sql", folder, SUM);
        command.addAll(0, List.of("env", "LC_ALL=C"));

        try (Launched sql = new Launched(command)) {
            assertThat(sql.exitCode()).as(sql.out()).isEqualTo(2);
            assertThat(sql.err()).contains("LC_ALL=C.UTF-8");
        }
    }
}
