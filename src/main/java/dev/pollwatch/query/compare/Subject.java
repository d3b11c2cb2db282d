package dev.pollwatch.query.compare;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The same code on both sides: a spawn location, or all polls when the names are null.
 *
 * @param busyShare its share of poll time, on the side where that is larger
 */
record Subject(
        @Nullable String earlierLoc,
        @Nullable String spawnLoc,
        List<Block> before,
        List<Block> after,
        double busyShare) {

    @Nullable String movedFrom() {
        return Objects.equals(earlierLoc, spawnLoc) ? null : earlierLoc;
    }

    /** The measures that have enough data on both sides. */
    List<Candidate> candidates() {
        List<Candidate> candidates = new ArrayList<>();
        for (Metric metric : Metric.values()) {
            Optional<Estimate> earlier = estimate(metric, before);
            Optional<Estimate> later = estimate(metric, after);
            if (earlier.isPresent() && later.isPresent()) {
                candidates.add(new Candidate(metric, this, null, earlier.get(), later.get()));
            }
        }
        return candidates;
    }

    private static Optional<Estimate> estimate(Metric metric, List<Block> blocks) {
        Map<String, List<Double>> byHost = new TreeMap<>();
        for (Block block : blocks) {
            Double value = metric.valueIn(block);
            if (value != null) {
                byHost.computeIfAbsent(block.host(), host -> new ArrayList<>()).add(value);
            }
        }
        return Estimate.ofBlocks(byHost.values());
    }
}
