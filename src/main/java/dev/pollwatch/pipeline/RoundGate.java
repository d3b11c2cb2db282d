package dev.pollwatch.pipeline;

import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.function.ToIntFunction;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Holds a stage's messages until their round is whole, and lets rounds through in order. In each
 * round the sequencer's message says how many others there are; those of the sequencer come in
 * order, so no earlier round can be wholly absent when a later one is whole.
 */
final class RoundGate<M> {
    static final int NOT_THE_LEAD = -1;

    private final TreeMap<Long, List<M>> rounds = new TreeMap<>();
    private final ToLongFunction<M> roundOf;
    private final ToIntFunction<M> othersAnnounced;

    RoundGate(ToLongFunction<M> roundOf, ToIntFunction<M> othersAnnounced) {
        this.roundOf = roundOf;
        this.othersAnnounced = othersAnnounced;
    }

    void add(M message) {
        List<M> round =
                rounds.computeIfAbsent(roundOf.applyAsLong(message), number -> new ArrayList<>());
        round.add(othersAnnounced.applyAsInt(message) == NOT_THE_LEAD ? round.size() : 0, message);
    }

    /** The next round if it is whole, with the sequencer's message first. */
    @Nullable List<M> poll() {
        List<M> first = rounds.isEmpty() ? null : rounds.firstEntry().getValue();
        return first != null && othersAnnounced.applyAsInt(first.get(0)) == first.size() - 1
                ? rounds.pollFirstEntry().getValue()
                : null;
    }

    List<M> waiting() {
        return rounds.values().stream().flatMap(List::stream).toList();
    }
}
