package dev.pollwatch.ingest.segment;

import dev.pollwatch.base.wire.Stored;

/** One run of one program on one host. */
@Stored
public record ProcessId(String service, String host, String bootId) {

    public static final String UNKNOWN = "unknown";

    @Override
    public String toString() {
        return service + " on " + host + " (" + bootId + ")";
    }
}
