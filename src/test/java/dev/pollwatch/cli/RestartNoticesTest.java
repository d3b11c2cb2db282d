package dev.pollwatch.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.store.output.OutputFolder;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import org.apache.flink.runtime.operators.coordination.TaskNotRunningException;
import org.apache.flink.util.FlinkException;
import org.junit.jupiter.api.Test;

class RestartNoticesTest {
    private final RestartNotices notices =
            new RestartNotices(new OutputFolder("out"), new PrintWriter(new StringWriter()));
    private final Throwable lostSplit =
            new FlinkException("An event was lost", new TaskNotRunningException("Task is not running"));

    @Test
    void aLostSplitGivesWayToTheFailureBeforeIt() {
        Throwable full = new IOException("No space left on device");
        notices.causeOf(lostSplit);
        assertThat(notices.causeOf(full)).isSameAs(full);
        assertThat(notices.causeOf(lostSplit)).isSameAs(full);
    }

    @Test
    void aNewFailureReplacesTheOneBefore() {
        Throwable denied = new IOException("Access denied");
        notices.causeOf(new IOException("No space left on device"));
        assertThat(notices.causeOf(denied)).isSameAs(denied);
    }
}
