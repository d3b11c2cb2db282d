package dev.pollwatch.segment;

import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;

/** One run of one program on one host. */
public record ProcessId(String service, String host, String bootId) {
    public static final String UNKNOWN = "unknown";

    public void write(WireWriter out) {
        out.text(service).text(host).text(bootId);
    }

    public static ProcessId read(WireReader in) {
        return new ProcessId(in.text(), in.text(), in.text());
    }

    @Override
    public String toString() {
        return service + " on " + host + " (" + bootId + ")";
    }
}
