package dev.pollwatch.config;

import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;

/**
 * What is made of the attributes of spans. Keys match whatever their case.
 *
 * @param routeKeys the first of these that a span has is its route
 * @param keep the only keys to store; all if it is empty
 * @param drop keys that are never stored
 */
public record AttributeRules(List<String> routeKeys, List<String> keep, List<String> drop)
        implements Serializable {
    public static final AttributeRules DEFAULT =
            new AttributeRules(
                    List.of("route", "http.route", "matched_path", "rpc.method", "operation"),
                    List.of(),
                    List.of());

    /** The key's place among the route keys, or -1. */
    public int routeRank(String key) {
        return IntStream.range(0, routeKeys.size())
                .filter(rank -> routeKeys.get(rank).equalsIgnoreCase(key))
                .findFirst()
                .orElse(-1);
    }

    public boolean stores(String key) {
        return (keep.isEmpty() || matches(keep, key)) && !matches(drop, key);
    }

    /** A pattern that ends in {@code *} matches every key that begins like it. */
    private static boolean matches(List<String> patterns, String key) {
        return patterns.stream()
                .anyMatch(
                        pattern ->
                                pattern.endsWith("*")
                                        ? key.regionMatches(
                                                true, 0, pattern, 0, pattern.length() - 1)
                                        : key.equalsIgnoreCase(pattern));
    }
}
