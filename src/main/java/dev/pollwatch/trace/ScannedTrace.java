package dev.pollwatch.trace;

import java.util.List;

/**
 * A trace after its scan.
 *
 * @param names what the references of events stand for; number 0 is no name
 * @param samples in order of time
 * @param stacks those of samples, allocations and task dumps
 * @param events valid for as long as the scanned bytes are left alone
 */
public record ScannedTrace(
        TraceFacts facts,
        List<String> names,
        Samples samples,
        List<StackUse> stacks,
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
                List.of(),
                new OrderedEvents(new byte[0], List.of(), 0),
                new OrderedAppEvents(List.of(), AppEvents.unpooled(0), new ScanMemory()));
    }
}
