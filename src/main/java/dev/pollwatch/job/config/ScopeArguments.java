package dev.pollwatch.job.config;

import dev.pollwatch.ingest.segment.Scope;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that narrow a command to some services, hosts and times. */
public final class ScopeArguments {
    @Option(names = "--service", paramLabel = "NAME", description = "Only this service. Can be repeated.")
    private List<String> services = new ArrayList<>();

    @Option(names = "--host", paramLabel = "NAME", description = "Only this host. Can be repeated.")
    private List<String> hosts = new ArrayList<>();

    @Option(
            names = "--from",
            paramLabel = "TIME",
            description = "From this time: ISO-8601 (UTC unless it has an offset), or an age such as -2h.")
    private @Nullable String from;

    @Option(names = "--to", paramLabel = "TIME", description = "Up to, but not including, this time.")
    private @Nullable String to;

    public Scope scope() {
        return Scope.of(services, hosts, from, to, Instant.now());
    }

    void applyTo(Configuration settings) {
        if (!services.isEmpty()) {
            settings.set(PollwatchOptions.SERVICES, services);
        }
        if (!hosts.isEmpty()) {
            settings.set(PollwatchOptions.HOSTS, hosts);
        }
        if (from != null) {
            settings.set(PollwatchOptions.FROM, from);
        }
        if (to != null) {
            settings.set(PollwatchOptions.TO, to);
        }
    }
}
