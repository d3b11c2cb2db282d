package dev.pollwatch.diagnose.verdict;

import dev.pollwatch.diagnose.rule.WaitedFor;
import dev.pollwatch.summary.Cause;
import dev.pollwatch.summary.Votes;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What task dumps show tasks awaiting, by the place that they were in. */
final class Awaited {
    private static final int MOST = 4_000;

    private final Map<Dumped, Long> dumps = new LinkedHashMap<>();

    /** {@code isOwn} unless the stack is one that the task awaited beside its step, such as its idle connection's. */
    private record Dumped(
            String service,
            @Nullable String spawnLoc,
            @Nullable String route,
            @Nullable String step,
            String awaits,
            boolean isOwn) {}

    void add(Sums.Awaits sums) {
        Dumped key = new Dumped(
                sums.service(),
                sums.spawnLoc(),
                sums.route(),
                sums.step(),
                sums.awaits(),
                sums.step() == null || sums.function() != null);
        if (dumps.size() < MOST || dumps.containsKey(key)) {
            dumps.merge(key, sums.dumps(), Long::sum);
        }
    }

    /** The commonest future in a place. Dumps name a request's own span as its step, so it takes the names of those. */
    @Nullable
    String in(String service, WaitedFor waited, Set<String> requestNames) {
        Cause place = waited.cause();
        if (waited.share() == null && place.route() == null && place.step() == null) {
            // A dump is logged when its wait is over, so those of a stuck task show only where it is not.
            return null;
        }
        Votes<String> futures = new Votes<>();
        dumps.forEach((dumped, count) -> {
            boolean isThere = (place.route() == null && place.step() == null)
                    ? dumped.step == null
                            && place.spawnLoc() != null
                            && place.spawnLoc().equals(dumped.spawnLoc)
                    : (place.route() == null || place.route().equals(dumped.route))
                            && (place.step() == null
                                    ? requestNames.contains(dumped.step)
                                    : place.step().equals(dumped.step));
            // A chain that was followed does not end at a lock or a channel.
            boolean endsChain = waited.share() == null || !dumped.awaits.startsWith("tokio::sync::");
            if (isThere && endsChain && dumped.isOwn && dumped.service.equals(service)) {
                futures.add(dumped.awaits, count);
            }
        });
        return futures.winner();
    }
}
