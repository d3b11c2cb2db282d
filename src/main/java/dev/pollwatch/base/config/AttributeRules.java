package dev.pollwatch.base.config;

import dev.pollwatch.base.text.Secrets;
import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.io.FilenameUtils;
import org.apache.commons.io.IOCase;
import org.jspecify.annotations.Nullable;

/**
 * What is made of the attributes of spans. {@code #[instrument]} records every argument, so one is private until it is
 * listed. Keys match whatever their case, and {@code *} stands for any text.
 *
 * @param routeKeys the first of these that a span has is its route
 * @param keep keys to store beside the harmless ones
 * @param drop keys that are never stored
 */
public record AttributeRules(List<String> routeKeys, List<String> keep, List<String> drop) implements Serializable {
    public static final AttributeRules DEFAULT = new AttributeRules(
            List.of("route", "http.route", "matched_path", "rpc.method", "operation"), List.of(), List.of());

    /** What is read from a key, whether or not it is stored. Nothing is read from one that is dropped. */
    public Convention convention(String key) {
        return matches(drop, key) ? Convention.NONE : Convention.of(key);
    }

    /** The key's place among the route keys, or -1. */
    public int routeRank(String key) {
        return IntStream.range(0, routeKeys.size())
                .filter(rank -> routeKeys.get(rank).equalsIgnoreCase(key))
                .findFirst()
                .orElse(-1);
    }

    public boolean stores(String key) {
        return !matches(drop, key)
                && (Convention.of(key).harmless
                        || routeRank(key) >= 0
                        || listsByName(key)
                        || (matches(keep, key) && !Secrets.isCredential(key)));
    }

    /** Only then does its value stay as it was recorded. */
    public boolean listsByName(String key) {
        return keep.stream().anyMatch(key::equalsIgnoreCase);
    }

    /** What may be stored or shown of an attribute, if anything. */
    public @Nullable String visible(String key, String value) {
        return !stores(key) ? null : listsByName(key) ? value : Secrets.scrub(value);
    }

    /** What these rules add to the defaults, as a {@link #keep} that shows all that they store. */
    public List<String> listed() {
        return Stream.concat(keep.stream(), routeKeys.stream().filter(key -> !DEFAULT.stores(key)))
                .distinct()
                .toList();
    }

    public static AttributeRules keeping(List<String> keys) {
        return new AttributeRules(DEFAULT.routeKeys, keys, List.of());
    }

    private static boolean matches(List<String> patterns, String key) {
        return patterns.stream().anyMatch(pattern -> FilenameUtils.wildcardMatch(key, pattern, IOCase.INSENSITIVE));
    }
}
