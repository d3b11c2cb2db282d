package dev.pollwatch.diagnose.evidence;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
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
public final class QueueBacklogs {
    private static final int VERSION = 1;

    private final Map<String, Queued> ongoing = new TreeMap<>();
    private final List<Queued> ended = new ArrayList<>();

    /** Such a stretch, with the depth at its end. */
    public record Queued(String runtime, Stretch time, long depth) {}

    /** Takes in a round's readings, and keeps the stretches that lasted some time. */
    public void follow(RoundEvents all, long leastNs) {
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
                ended.add(known);
            }
            if (depth > 0) {
                long fromNs = known != null && depth >= known.depth ? known.time.fromNs() : timeNs;
                ongoing.put(runtime, new Queued(runtime, new Stretch(fromNs, timeNs), depth));
            }
        }
    }

    /** Ends a report, and returns the stretches that ended since the last and those that go on. */
    public List<Queued> take(Round round) {
        List<Queued> taken = Stream.concat(ended.stream(), ongoing.values().stream()).toList();
        ended.clear();
        if (round.breaks()) {
            ongoing.clear();
        }
        return taken;
    }

    public void write(WireWriter out) {
        out.part(
                VERSION,
                fields ->
                        fields.list(
                                ongoing.values(),
                                (Queued queued, WireWriter to) -> {
                                    queued.time.write(to.text(queued.runtime));
                                    to.i64(queued.depth);
                                }));
    }

    public void restore(WireReader in) {
        in.restorePart(
                QueueBacklogs.class,
                VERSION,
                version ->
                        in.list(from -> new Queued(from.text(), Stretch.read(from), from.i64()))
                                .forEach(queued -> ongoing.put(queued.runtime, queued)));
    }
}
