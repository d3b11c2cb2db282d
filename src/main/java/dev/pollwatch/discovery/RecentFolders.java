package dev.pollwatch.discovery;

import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Keeps the listing of a bucket to each service's recent minutes, however long its history is.
 *
 * <p>A listing reaches back from where the service's newest folder was at the last one that
 * succeeded, so nothing is skipped after an outage. Folders dated in the future never count as the
 * newest, or one host with a wrong clock would hide all the others.
 */
final class RecentFolders {
    private static final long DAY_SECONDS = 86_400;

    private final Map<String, Long> newestBefore;
    private final Map<String, Long> newest;
    private final Map<String, Long> newestInFuture = new HashMap<>();
    private final Set<String> knownDays;
    private final Set<String> days = new HashSet<>();
    private final long nowSeconds;
    private final long depthSeconds;
    private final boolean toTheStart;

    /**
     * Prepares one listing.
     *
     * @param knownDays day folders that an earlier listing has looked into for services
     * @param toTheStart whether a service's first listing has no lower bound but the scope
     */
    RecentFolders(Map<String, Long> newestBefore, Set<String> knownDays, long nowMs, Duration depth, boolean toTheStart) {
        this.newestBefore = newestBefore;
        this.newest = new HashMap<>(newestBefore);
        this.knownDays = knownDays;
        this.nowSeconds = nowMs / 1000;
        this.depthSeconds = depth.toSeconds();
        this.toTheStart = toTheStart;
    }

    /** Each service's newest minute, in seconds. Old layouts file all services under one name. */
    Map<String, Long> newest() {
        return newest;
    }

    Set<String> days() {
        return days;
    }

    /** Must be asked about newer folders first. */
    boolean enters(String folder) {
        LayoutFolder layout = LayoutFolder.parse(folder);
        Long day = LayoutFolder.daySeconds(folder.substring(folder.lastIndexOf('/') + 1));
        if (day != null) {
            days.add(folder);
            // Days of the old layouts hold no services to discover.
            boolean unexplored = !knownDays.contains(folder) && (layout != null || !newest.containsKey(""));
            return unexplored || day + DAY_SECONDS > nowSeconds - depthSeconds || newest.keySet().stream().anyMatch(service -> day + DAY_SECONDS > floor(service));
        } else if (layout == null) {
            return true;
        }
        String service = Objects.requireNonNullElse(layout.service(), "");
        long from = layout.fromSeconds();
        if (layout.level() == LayoutFolder.Level.DAY) {
            return from + DAY_SECONDS > floor(service);
        } else if (from > nowSeconds + depthSeconds) {
            return from >= newestInFuture.merge(service, from, Math::max) - depthSeconds;
        } else if (from <= nowSeconds) {
            newest.merge(service, from, Math::max);
        }
        return from >= floor(service);
    }

    private long floor(String service) {
        Long anchor = newestBefore.getOrDefault(service, toTheStart ? null : newest.get(service));
        return anchor == null ? Long.MIN_VALUE : anchor - depthSeconds;
    }
}
