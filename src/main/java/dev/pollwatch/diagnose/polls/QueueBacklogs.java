package dev.pollwatch.diagnose.polls;

import dev.pollwatch.base.wire.Stored;
import dev.pollwatch.rebuild.polls.Round;
import dev.pollwatch.rebuild.polls.RoundEvents;
import dev.pollwatch.summary.Stretch;
import dev.pollwatch.trace.EventBlock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The stretches in which a runtime's global queue held tasks and never shrank. */
@Stored
final class QueueBacklogs {

    private final Map<String, Queued> ongoing = new TreeMap<>();
    private final transient List<Map.Entry<String, Queued>> ended = new ArrayList<>();

    /** Such a stretch, with the depth at its end. */
    record Queued(Stretch time, long depth) {}

    /** Takes in a round's readings, and keeps the stretches that lasted some time. */
    void follow(RoundEvents all, long leastNs) {
        EventBlock events = all.events();
        for (int row = all.firstQueueReading(); row != RoundEvents.END; row = all.next(row)) {
            long depth = events.ids[row];
            if (depth == 0 && ongoing.isEmpty()) {
                continue;
            }
            long timeNs = events.times[row];
            String runtime = all.view().runtimeOfQueue(EventBlock.reference(events.heads[row]));
            Queued known = ongoing.remove(runtime);
            if (known != null && depth < known.depth && known.time.lengthNs() >= leastNs) {
                ended.add(Map.entry(runtime, known));
            }
            if (depth > 0) {
                long fromNs = known != null && depth >= known.depth ? known.time.fromNs() : timeNs;
                ongoing.put(runtime, new Queued(new Stretch(fromNs, timeNs), depth));
            }
        }
    }

    /** Ends a pass, and returns the stretches that ended since the last and those that go on. */
    Map<String, List<Queued>> take(Round round) {
        Map<String, List<Queued>> taken = new TreeMap<>();
        Stream.concat(ended.stream(), ongoing.entrySet().stream())
                .forEach(one -> taken.computeIfAbsent(one.getKey(), unseen -> new ArrayList<>())
                        .add(one.getValue()));
        ended.clear();
        if (round.breaks()) {
            ongoing.clear();
        }
        return taken;
    }
}
