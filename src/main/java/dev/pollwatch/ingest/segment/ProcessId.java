package dev.pollwatch.ingest.segment;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;

/** One run of one program on one host. */
public record ProcessId(String service, String host, String bootId) {
    private static final int VERSION = 1;

    public static final String UNKNOWN = "unknown";

    public void write(WireWriter out) {
        out.part(VERSION, fields -> fields.text(service).text(host).text(bootId));
    }

    public static ProcessId read(WireReader in) {
        return in.part(
                ProcessId.class,
                VERSION,
                version -> new ProcessId(in.text(), in.text(), in.text()));
    }

    @Override
    public String toString() {
        return service + " on " + host + " (" + bootId + ")";
    }
}
