package dev.pollwatch.trace;

import java.util.HashMap;
import java.util.Map;

/** The collectors of the events that describe a trace. */
final class Descriptions {
    private Descriptions() {}

    @FunctionalInterface
    private interface Description extends EventCollector {
        @Override
        default Category category() {
            return Category.DESCRIPTION;
        }
    }

    static EventCollector symbols(EventReader reader, Scan scan) {
        Field address = reader.integer("addr");
        Field name = reader.text("symbol_name");
        Field depth = reader.integer("inline_depth");
        Field file = reader.text("source_file");
        return (Description) timeNs -> {
            if (!address.isSet() || !name.isSet()) {
                return false;
            }
            scan.stacks.addSymbol(
                    address.value(), depth.value(), scan.frames.text(name), file.isSet() ? scan.frames.text(file) : "");
            return true;
        };
    }

    static EventCollector clockSyncs(EventReader reader, Scan scan) {
        Field wallTime = reader.integer("realtime_ns");
        return (Description) timeNs -> {
            scan.facts.addClockSync(timeNs, wallTime.value());
            return wallTime.isSet();
        };
    }

    static EventCollector metadata(EventReader reader, Scan scan) {
        Field entries = reader.stringMap("entries");
        return (Description) timeNs -> {
            if (entries.isSet()) {
                scan.facts.addMetadata(timeNs, entries(scan.in.at((int) entries.value()), scan));
            }
            return entries.isSet();
        };
    }

    private static Map<String, String> entries(Cursor map, Scan scan) {
        Map<String, String> entries = new HashMap<>();
        for (long left = map.u32(); left > 0; left--) {
            String key = map.text(map.u32());
            String value = map.text(map.u32());
            if (!value.equals(scan.facts.metadata.get(key))) {
                scan.budget.charge(200 + 16L * (key.length() + value.length()));
            }
            entries.put(key, value);
        }
        return entries;
    }
}
