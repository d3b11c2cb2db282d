package dev.pollwatch.cli;

import java.util.List;

/** The commands that read {@code OUT}. */
final class QueryCommands {
    private QueryCommands() {}

    static List<Object> all() {
        return List.of(
                new SqlCommand(),
                new SchemaCommand(),
                new ReportCommand(),
                new ServeCommand(),
                new ProfileCommand(),
                new CompareCommand(),
                new CompactCommand());
    }
}
