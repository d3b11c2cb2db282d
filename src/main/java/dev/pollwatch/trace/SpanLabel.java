package dev.pollwatch.trace;

import dev.pollwatch.base.config.AttributeRules;
import dev.pollwatch.base.text.Secrets;
import dev.pollwatch.base.wire.Stored;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The texts of a span's event. Immutable, and shared by the events that repeat them. */
@Stored
public final class SpanLabel {

    /** The kind of every span that is entered and closed. */
    public static final String TRACING = "tracing";

    static final int MAX_ATTRIBUTES = 32;
    static final int NO_ROUTE = Integer.MAX_VALUE;

    private final String kind;
    private final String name;
    private final @Nullable String target;
    private final List<String> keys;
    private final List<String> values;
    private final @Nullable String route;
    private final int routeRank;
    private final boolean cut;
    private final transient int sizeInBytes;

    /** The rank is the place of the route's key among those that can give a route. */
    SpanLabel(
            String kind,
            String name,
            @Nullable String target,
            List<String> keys,
            List<String> values,
            @Nullable String route,
            int routeRank,
            boolean cut) {
        this.kind = kind;
        this.name = name;
        this.target = target;
        this.keys = keys;
        this.values = values;
        this.route = route;
        this.routeRank = routeRank;
        this.cut = cut;
        int bytes = 100
                + kind.length()
                + name.length()
                + (target == null ? 0 : target.length())
                + (route == null ? 0 : route.length());
        for (int i = 0; i < keys.size(); i++) {
            bytes += 48 + keys.get(i).length() + values.get(i).length();
        }
        this.sizeInBytes = bytes;
    }

    /** The first part of a Rust path. */
    public static String crateOf(String path) {
        int end = path.indexOf("::");
        return end < 0 ? path : path.substring(0, end);
    }

    public String kind() {
        return kind;
    }

    public String name() {
        return name;
    }

    public @Nullable String target() {
        return target;
    }

    /** The keys of the attributes that are set, each once. */
    public List<String> keys() {
        return keys;
    }

    public List<String> values() {
        return values;
    }

    public @Nullable String route() {
        return route;
    }

    /** Whether a limit shortened a text or left an attribute out. */
    public boolean isCut() {
        return cut;
    }

    public int sizeInBytes() {
        return sizeInBytes;
    }

    /** This label with the latest value of each attribute. */
    public SpanLabel updatedBy(SpanLabel later) {
        boolean laterRoute = later.routeRank <= routeRank;
        if (laterRoute && name.equals(later.name) && cut == later.cut && later.keys.containsAll(keys)) {
            return later;
        }
        List<String> allKeys = new ArrayList<>(keys);
        List<String> allValues = new ArrayList<>(values);
        boolean full = false;
        for (int i = 0; i < later.keys.size(); i++) {
            int known = keys.indexOf(later.keys.get(i));
            if (known >= 0) {
                allValues.set(known, later.values.get(i));
            } else if (allKeys.size() < MAX_ATTRIBUTES) {
                allKeys.add(later.keys.get(i));
                allValues.add(later.values.get(i));
            } else {
                full = true;
            }
        }
        SpanLabel routed = laterRoute ? later : this;
        return new SpanLabel(
                kind, name, target, allKeys, allValues, routed.route, routed.routeRank, cut || later.cut || full);
    }

    /** For a label from state, which an earlier release or other options may have made. */
    public SpanLabel under(AttributeRules rules) {
        List<String> keptKeys = new ArrayList<>();
        List<String> keptValues = new ArrayList<>();
        for (int i = 0; i < keys.size(); i++) {
            String value = rules.visible(keys.get(i), values.get(i));
            if (value != null) {
                keptKeys.add(keys.get(i));
                keptValues.add(value);
            }
        }
        return new SpanLabel(
                kind, Secrets.scrub(name), target, keptKeys, keptValues, Secrets.scrubOptional(route), routeRank, cut);
    }

    public SpanLabel withoutAttributes() {
        return keys.isEmpty() ? this : new SpanLabel(kind, name, target, List.of(), List.of(), route, routeRank, true);
    }
}
