package dev.pollwatch.trace;

import dev.pollwatch.base.config.AttributeRules;
import dev.pollwatch.base.text.Secrets;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Makes the labels of a trace's span events. Every enter and exit repeats its span's fields, so a label is looked up by
 * their raw values, and texts are decoded only when those are new.
 */
final class SpanLabels {
    static final int MAX_TEXT_BYTES = 512;

    private static final int CACHE_BITS = 10;
    private static final long MIXER = 0x9E3779B97F4A7C15L;

    /** Each field has a bit that says whether it is set. */
    private static final int MAX_FIELDS = Long.SIZE;

    private final Scan scan;
    private final AttributeRules rules;
    private final Map<Callsite, Integer> callsites = new HashMap<>();
    private final @Nullable Cached[] cache = new Cached[1 << CACHE_BITS];

    // Labels that differ in one value, such as a request's id, share the texts of the others.
    private final int[] textKeys = new int[1 << CACHE_BITS];
    private final String[] texts = new String[1 << CACHE_BITS];

    /** What a span's enters and exits have in common, so that they can share labels. */
    private record Callsite(
            String kind, String name, @Nullable String target, List<Schema.Field> fields) {}

    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    private record Cached(int callsite, int poolVersion, long setFields, long[] values, SpanLabel label) {}

    SpanLabels(Scan scan, AttributeRules rules) {
        this.scan = scan;
        this.rules = rules;
    }

    /**
     * @param name serves where the name field is not set, or is blank
     * @param attributes the fields that may be attributes; those that are not scalars are left out
     */
    OfSchema bind(String kind, String name, @Nullable String target, Field nameField, List<Field> attributes) {
        return new OfSchema(
                shortened(kind), shortened(name), target == null ? null : shortened(target), nameField, attributes);
    }

    private static String shortened(String text) {
        byte[] utf8 = text.getBytes(StandardCharsets.UTF_8);
        return decode(utf8, 0, utf8.length);
    }

    /** Never cuts a character in two. */
    private static String decode(byte[] utf8, int from, int length) {
        int kept = Math.min(length, MAX_TEXT_BYTES);
        while (kept < length && kept > 0 && (utf8[from + kept] & 0xC0) == 0x80) {
            kept--;
        }
        return new String(utf8, from, kept, StandardCharsets.UTF_8);
    }

    /** The labels of one schema. */
    final class OfSchema {
        private final String kind;
        private final String name;
        private final @Nullable String target;
        private final int callsite;

        /** The name field, and then those that are stored or can give a route. */
        private final Field[] fields;

        private final @Nullable String[] storedKeys = new String[MAX_FIELDS];
        private final boolean[] listedByName = new boolean[MAX_FIELDS];
        private final int[] routeRanks = new int[MAX_FIELDS];
        private boolean tooManyFields;
        private boolean cut;
        private @Nullable Cached last;
        private List<String> lastKeys = List.of();

        private OfSchema(String kind, String name, @Nullable String target, Field nameField, List<Field> attributes) {
            this.kind = kind;
            this.name = name;
            this.target = target;
            List<Field> used = new ArrayList<>(List.of(nameField));
            Set<String> keys = new HashSet<>();
            for (Field field : attributes) {
                int rank = rules.routeRank(field.name);
                boolean stored = FieldType.isScalar(field.type) && rules.stores(field.name);
                if (FieldType.isScalar(field.type) && !stored) {
                    scan.facts.attributesLeftOut.add(shortened(field.name));
                }
                tooManyFields |= stored && keys.size() == SpanLabel.MAX_ATTRIBUTES;
                stored = stored && keys.size() < SpanLabel.MAX_ATTRIBUTES && keys.add(shortened(field.name));
                if ((stored || (rank >= 0 && FieldType.isScalar(field.type))) && used.size() < MAX_FIELDS) {
                    storedKeys[used.size()] = stored ? shortened(field.name) : null;
                    listedByName[used.size()] = rules.listsByName(field.name);
                    routeRanks[used.size()] = rank < 0 ? SpanLabel.NO_ROUTE : rank;
                    used.add(field);
                }
            }
            this.fields = used.toArray(new Field[0]);
            this.callsite = callsites.computeIfAbsent(
                    new Callsite(
                            kind,
                            name,
                            target,
                            used.stream()
                                    .map(field -> new Schema.Field(field.name, field.type))
                                    .toList()),
                    unseen -> callsites.size());
        }

        /** The label of the event that was just read. Most spans have only their name. */
        SpanLabel current() {
            if (last == null || !matches(last)) {
                last = lookUp();
            }
            return last.label;
        }

        private Cached lookUp() {
            long hash = callsite;
            long setFields = 0;
            for (int i = 0; i < fields.length; i++) {
                hash = (hash * MIXER + fields[i].value()) * MIXER;
                setFields |= fields[i].isSet() ? 1L << i : 0;
            }
            int slot = (int) ((hash + setFields * MIXER) >>> (Long.SIZE - CACHE_BITS));
            Cached cached = cache[slot];
            if (cached == null || cached.callsite != callsite || !matches(cached)) {
                long[] values = new long[fields.length];
                for (int i = 0; i < fields.length; i++) {
                    values[i] = fields[i].value();
                }
                cached = new Cached(callsite, scan.frames.poolVersion, setFields, values, decodeLabel());
                cache[slot] = cached;
                scan.appEvents.chargeForDetail(cached.label.sizeInBytes());
            }
            return cached;
        }

        private boolean matches(Cached cached) {
            boolean same = cached.poolVersion == scan.frames.poolVersion;
            for (int i = 0; same && i < fields.length; i++) {
                same = cached.values[i] == fields[i].value()
                        && ((cached.setFields >>> i & 1) != 0) == fields[i].isSet();
            }
            return same;
        }

        private SpanLabel decodeLabel() {
            cut = tooManyFields;
            List<String> keys = new ArrayList<>(fields.length - 1);
            List<String> values = new ArrayList<>(fields.length - 1);
            String route = null;
            int routeRank = SpanLabel.NO_ROUTE;
            for (int i = 1; i < fields.length; i++) {
                if (fields[i].isSet()) {
                    String value = text(fields[i], listedByName[i]);
                    String key = storedKeys[i];
                    if (key != null) {
                        keys.add(key);
                        values.add(value);
                    }
                    if (routeRanks[i] < routeRank && !value.isEmpty()) {
                        // Routes go into alerts, so they are scrubbed whatever is listed.
                        route = listedByName[i] ? text(fields[i], false) : value;
                        routeRank = routeRanks[i];
                    }
                }
            }
            String ownName = fields[0].isSet() ? text(fields[0], false) : name;
            lastKeys = keys.equals(lastKeys) ? lastKeys : List.copyOf(keys);
            return new SpanLabel(
                    kind,
                    ownName.isBlank() || ownName.equals(name) ? name : ownName,
                    target,
                    lastKeys,
                    List.copyOf(values),
                    route,
                    routeRank,
                    cut);
        }

        private String text(Field field, boolean asRecorded) {
            return switch (FieldType.base(field.type)) {
                case FieldType.STRING, FieldType.POOLED_STRING -> textAt(scan.frames.textPosition(field), asRecorded);
                case FieldType.BOOL -> String.valueOf(field.value() != 0);
                case FieldType.F64 -> String.valueOf(Double.longBitsToDouble(field.value()));
                case FieldType.I64 -> Long.toString(field.value());
                default -> Long.toUnsignedString(field.value());
            };
        }

        private String textAt(int position, boolean asRecorded) {
            if (position < 0) {
                return Frames.UNRESOLVED;
            }
            int length = Cursor.intAt(scan.in.data, position);
            cut |= length > MAX_TEXT_BYTES;
            int key = asRecorded ? ~position : position;
            int slot = (int) ((key * MIXER) >>> (Long.SIZE - CACHE_BITS));
            if (textKeys[slot] != key) {
                String recorded = decode(scan.in.data, position + Integer.BYTES, length);
                textKeys[slot] = key;
                texts[slot] = asRecorded ? recorded : Secrets.scrub(recorded);
            }
            return texts[slot];
        }
    }
}
