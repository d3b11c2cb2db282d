package dev.pollwatch.cli;

import dev.pollwatch.text.Human;
import java.io.PrintWriter;
import java.util.function.Consumer;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.executiongraph.ErrorInfo;

/** Prints the cause when an embedded job restarts, since Flink's own log is off. */
final class RestartNotices implements Consumer<AccessExecutionGraph> {
    private final PrintWriter err;
    private long toldOfMs;

    RestartNotices(PrintWriter err) {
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
            Throwable cause = failure.getException().deserializeError(getClass().getClassLoader());
            err.println(
                    "Restarting from the last checkpoint after "
                            + Human.printable(ExceptionUtils.getRootCauseMessage(cause)));
        }
    }
}
