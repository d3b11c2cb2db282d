package dev.pollwatch.base.config;

import java.io.Serializable;
import java.util.Map;

/** The settings that decide what is computed from a timeline. */
public record Settings(
        long windowNs, Detail detail, Thresholds defaults, Map<String, Thresholds> byService, AttributeRules attributes)
        implements Serializable {
    public static final Settings DEFAULT = new Settings(10_000_000_000L, Detail.ALL, Thresholds.DEFAULT, Map.of());

    public Settings(long windowNs, Detail detail, Thresholds defaults, Map<String, Thresholds> byService) {
        this(windowNs, detail, defaults, byService, AttributeRules.DEFAULT);
    }

    public Thresholds thresholds(String service) {
        return byService.getOrDefault(service, defaults);
    }

    /** The start of the window that holds a wall time. */
    public long windowOf(long wallNs) {
        return wallNs - Math.floorMod(wallNs, windowNs);
    }
}
