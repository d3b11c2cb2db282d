package dev.pollwatch.cli;

import dev.pollwatch.base.io.Locations;
import dev.pollwatch.base.text.Human;
import dev.pollwatch.store.output.OutputFolder;
import java.io.PrintWriter;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.executiongraph.ErrorInfo;
import org.apache.flink.runtime.operators.coordination.TaskNotRunningException;
import org.jspecify.annotations.Nullable;

/** Prints the cause when an embedded job restarts, since Flink's own log is off. */
final class RestartNotices implements Consumer<AccessExecutionGraph> {
    private static final Pattern FAILED_CHECKPOINT =
            Pattern.compile("The latest checkpoint failed due to (.*?)\\.?, view the Checkpoint History");

    private final OutputFolder out;
    private final PrintWriter err;
    private long toldOfMs;
    private volatile @Nullable Throwable lastCause;

    RestartNotices(OutputFolder out, PrintWriter err) {
        this.out = out;
        this.err = err;
    }

    @Override
    public void accept(AccessExecutionGraph graph) {
        if (graph.getState() == JobStatus.FAILING || graph.getState().isTerminalState()) {
            return;
        }
        ErrorInfo failure = graph.getFailureInfo();
        if (failure != null && failure.getTimestamp() != toldOfMs) {
            toldOfMs = failure.getTimestamp();
            Throwable cause =
                    causeOf(failure.getException().deserializeError(getClass().getClassLoader()));
            err.println("Restarting from the last checkpoint after "
                    + Human.printable(failedCheckpoint(cause, out).orElse(ExceptionUtils.getRootCauseMessage(cause))));
        }
    }

    /**
     * If a split is sent to a task that has just failed, Flink reports the lost split and drops the task's own failure.
     * The one from the attempt before then says more.
     */
    Throwable causeOf(Throwable failure) {
        Throwable before = lastCause;
        if (before != null && ExceptionUtils.indexOfType(failure, TaskNotRunningException.class) >= 0) {
            return before;
        }
        lastCause = failure;
        return failure;
    }

    /** Flink drops the cause of a failed checkpoint, and points to pages that nobody sees here. */
    static Optional<String> failedCheckpoint(Throwable failure, OutputFolder out) {
        Matcher reason = FAILED_CHECKPOINT.matcher(ExceptionUtils.getRootCauseMessage(failure));
        if (!reason.find()) {
            return Optional.empty();
        }
        String space = out.isLocal()
                ? "; the disk of "
                        + out
                        + " has "
                        + Human.bytes(Locations.toLocal(out.root()).toFile().getUsableSpace())
                        + " free"
                : "";
        return Optional.of(
                "a failed checkpoint (" + reason.group(1) + ")" + space + "; POLLWATCH_LOG=warn shows its cause");
    }
}
