package dev.pollwatch.app.serve;

import dev.pollwatch.base.text.UsageException;
import dev.pollwatch.ingest.segment.Scope;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.apache.commons.lang3.EnumUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;

/** The query string of a request. Whatever is wrong with it is refused by name. */
final class Parameters {
    private static final Pattern LENGTH = Pattern.compile("[1-9]\\d{0,3}[smhd]");

    private final Map<String, List<String>> values = new TreeMap<>();

    Parameters(@Nullable String query) {
        for (String pair : StringUtils.split(Objects.toString(query, ""), '&')) {
            String name = StringUtils.substringBefore(pair, '=');
            try {
                values.computeIfAbsent(name, unseen -> new ArrayList<>())
                        .add(URLDecoder.decode(StringUtils.substringAfter(pair, '='), StandardCharsets.UTF_8));
            } catch (IllegalArgumentException e) {
                throw Refusal.badParameter(name, "is not URL-encoded");
            }
        }
    }

    /** Refuses all other names, so that a typo does not widen a scope in silence. */
    void allowOnly(List<String> names) {
        for (String name : values.keySet()) {
            if (!names.contains(name)) {
                throw Refusal.badParameter(
                        name, "is unknown" + (names.isEmpty() ? "" : "; use " + String.join(", ", names)));
            }
        }
    }

    List<String> all(String name) {
        return values.getOrDefault(name, List.of());
    }

    @Nullable
    String optional(String name) {
        if (all(name).size() > 1) {
            throw Refusal.badParameter(name, "is given more than once");
        }
        return all(name).isEmpty() ? null : all(name).get(0);
    }

    String required(String name) {
        String value = optional(name);
        if (value == null) {
            throw Refusal.badParameter(name, "is missing");
        }
        return value;
    }

    /** A constant by its name in lower case. */
    <E extends Enum<E>> E oneOf(String name, E absent) {
        String value = optional(name);
        E chosen = value == null ? absent : EnumUtils.getEnumIgnoreCase(absent.getDeclaringClass(), value);
        if (chosen == null) {
            throw Refusal.badParameter(
                    name,
                    "expected one of "
                            + EnumSet.allOf(absent.getDeclaringClass())
                                    .toString()
                                    .toLowerCase(Locale.ROOT));
        }
        return chosen;
    }

    int page() {
        int page = NumberUtils.toInt(Objects.toString(optional("page"), "1"));
        if (page < 1) {
            throw Refusal.badParameter("page", "expected a number from 1 on");
        }
        return page;
    }

    /** The scope as far as {@code service}, {@code host}, {@code route}, {@code from} and {@code to} give it. */
    Scope scope() {
        Instant now = Instant.now();
        long fromNs = time("from", now, Long.MIN_VALUE);
        long toNs = time("to", now, Long.MAX_VALUE);
        if (fromNs >= toNs) {
            throw Refusal.badParameter("from", "is not before 'to'");
        }
        return new Scope(all("service"), all("host"), fromNs, toNs, all("route"));
    }

    /** The length of a range that ends with the newest data, if {@code last} gives one. */
    OptionalLong lastNs() {
        String last = optional("last");
        if (last == null) {
            return OptionalLong.empty();
        } else if (!LENGTH.matcher(last).matches()) {
            throw Refusal.badParameter("last", "expected a length such as 15m, 6h or 7d");
        } else if (values.containsKey("from") || values.containsKey("to")) {
            throw Refusal.badParameter("last", "cannot go with 'from' or 'to'");
        }
        return OptionalLong.of(-Scope.parseTime("-" + last, Instant.EPOCH));
    }

    private long time(String name, Instant now, long absent) {
        String text = optional(name);
        try {
            return text == null ? absent : Scope.parseTime(text, now);
        } catch (UsageException e) {
            throw Refusal.badParameter(name, e.getMessage());
        }
    }

    /** Equal for requests that ask the same. */
    Map<String, List<String>> values() {
        return values;
    }
}
