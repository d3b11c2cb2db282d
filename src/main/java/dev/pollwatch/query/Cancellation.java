package dev.pollwatch.query;

import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/** Lets one thread stop the statements that another runs. */
final class Cancellation {
    private @Nullable Statement running;
    private boolean cancelled;

    /** Runs work on a statement, unless it has been cancelled. */
    <T> T run(Statement statement, Database.Attempt<T> work) throws SQLException {
        begin(statement);
        try {
            return work.run();
        } finally {
            end();
        }
    }

    synchronized void cancel() {
        cancelled = true;
        try {
            if (running != null) {
                running.cancel();
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    private synchronized void begin(Statement statement) throws SQLException {
        if (cancelled) {
            throw new SQLException("the query was cancelled");
        }
        running = statement;
    }

    private synchronized void end() {
        running = null;
    }
}
