package dev.pollwatch.job.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pollwatch.base.io.Locations;
import dev.pollwatch.job.config.JobSettings;
import dev.pollwatch.store.output.OutputFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RunRecordTest {
    private OutputFolder out;
    private RunRecord run;
    private JobSettings settings;

    @BeforeEach
    void begin(@TempDir Path folder) throws IOException {
        settings = JobSettings.of(
                Configuration.fromMap(Map.of("pollwatch.input", "in", "pollwatch.output", folder.toString())),
                false,
                true);
        out = settings.outputFolder();
        run = RunRecord.beginAfresh(settings);
    }

    @Test
    void theHighestCompleteCheckpointOfAnyJobIsResumed() throws IOException {
        checkpoint("second-job/chk-10/_metadata");
        checkpoint("first-job/chk-9/_metadata");
        checkpoint("second-job/chk-11/half-written");
        assertThat(run.latestCheckpoint(out).getName()).isEqualTo("chk-10");
    }

    @Test
    void aRunOfTheFirstReleaseThatWasKilledAtItsEndIsResumedOnlyWhileItsLastCheckpointIsThere() throws IOException {
        checkpoint("first-job/chk-3/_metadata");
        Path last = checkpoint("second-job/chk-7/_metadata");
        out.write("run", "finished 7\n" + run.id() + "\n" + run.signature());
        assertThat(RunRecord.unfinished(out).latestCheckpoint(out).getName()).isEqualTo("chk-7");
        Files.delete(last);
        assertThat(RunRecord.unfinished(out)).isNull();
    }

    @Test
    void aJobThatIsStoppedBeforeTheEndOfItsInputLeavesItsRunUnfinished() throws IOException {
        RunRecord.finishIfInputEnded(out);
        assertThat(RunRecord.unfinished(out)).isNotNull();
    }

    @Test
    void aFreshStartIsRefusedOverARunThatDiedInItsLastCommit() throws IOException {
        Path table = Locations.toLocal(out.root()).resolve("polls/service=shop/date=2026-06-01/hour=12/part-1.parquet");
        Files.createDirectories(table.getParent());
        Files.setLastModifiedTime(Files.writeString(table, "rows"), FileTime.fromMillis(0));
        Path last = checkpoint("first-job/chk-3/_metadata");
        RunRecord.inputEnded(out, 3);

        assertThatThrownBy(() -> RunRecord.beginAfresh(settings)).hasMessageContaining("holds an unfinished run");
        assertThat(last).exists();
    }

    @Test
    void closingARunRemovesItsCheckpoints() throws IOException {
        Path left = checkpoint("first-job/chk-3/_metadata");
        run.close(out);
        assertThat(left).doesNotExist();
        assertThat(RunRecord.unfinished(out)).isNull();
    }

    @Test
    void aDamagedRecordIsNamedWithTheWayOut() throws IOException {
        out.write("run", "unfinished 0\n../elsewhere\nbackfill in");
        assertThatThrownBy(() -> RunRecord.read(out))
                .hasMessageEndingWith("_pollwatch/run: is damaged; if no run is unfinished, remove it");
    }

    private Path checkpoint(String name) throws IOException {
        Path file = Locations.toLocal(run.checkpoints(out)).resolve(name);
        Files.createDirectories(file.getParent());
        return Files.writeString(file, "state");
    }
}
