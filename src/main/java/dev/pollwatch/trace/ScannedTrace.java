package dev.pollwatch.trace;

import java.util.List;
import java.util.Map;

/**
 * A trace after its scan.
 *
 * @param names what the references of events stand for; number 0 is no name
 * @param samples in order of time
 * @param stacks the frames of each stack, leaf first
 * @param events valid for as long as the scanned bytes are left alone
 */
public record ScannedTrace(
        TraceFacts facts,
        List<String> names,
        Samples samples,
        Map<StackTag, List<String>> stacks,
        OrderedEvents events,
        OrderedAppEvents appEvents) {

    /** A trace of which nothing could be read. */
    public static ScannedTrace refused(Damage damage) {
        TraceFacts facts = new TraceFacts();
        facts.damage = damage;
        return new ScannedTrace(
                facts,
                List.of(""),
                new Samples(0),
                Map.of(),
                new OrderedEvents(new byte[0], List.of()),
                new OrderedAppEvents(List.of(), List.of()));
    }
}
