package dev.pollwatch.job.format1;

import dev.pollwatch.base.wire.WireException;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import java.util.Map;

/** Rewrites the monitor's summary of a backfill. Its content stays as it is, and is cut into parts. */
public final class MonitorState {
    // The types of each table's columns in format 1: text, 64 bits, 32 bits, histogram.
    private static final Map<String, String> COLUMNS =
            Map.of("FINDINGS", "ttttttlltiltlltlllttlltlt", "SPAWN_WINDOWS", "ttlltllllhlllhllll");

    private MonitorState() {}

    /** Takes an element of the list state {@code summary}, and returns what replaces it. */
    public static byte[] upgrade(byte[] old) {
        WireReader in = new WireReader(old);
        long version = in.u32();
        if (version != 1) {
            throw new WireException("the monitor's state has format " + version + ", and not 1");
        }
        WireWriter out = new WireWriter();
        out.part(1, summary -> {
            summary.part(
                    1,
                    assessor -> assessor.part(
                                    1, findings -> copyRows(in, findings).flag(in.flag()))
                            .part(
                                    1,
                                    coverage -> coverage.countMap(in.countMap())
                                            .texts(in.texts())
                                            .i64s(in.i64s())
                                            .i64s(in.i64s())));
            copyRows(in, summary);
        });
        in.finish();
        return out.toByteArray();
    }

    private static WireWriter copyRows(WireReader in, WireWriter out) {
        int rows = in.count();
        out.count(rows);
        for (int row = 0; row < rows; row++) {
            String table = in.text();
            String types = COLUMNS.getOrDefault(table, "");
            out.text(table).text(in.text()).i64(in.i64()).count(types.length());
            if (in.count() != types.length()) {
                throw new WireException("the monitor's state holds an unknown row of " + table);
            }
            for (int column = 0; column < types.length(); column++) {
                boolean present = in.flag();
                out.flag(present);
                if (present) {
                    switch (types.charAt(column)) {
                        case 't' -> out.text(in.text());
                        case 'l' -> out.i64(in.i64());
                        case 'i' -> out.i32(in.i32());
                        default -> out.longMap(in.longMap());
                    }
                }
            }
        }
        return out;
    }
}
