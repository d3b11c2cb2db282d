package dev.pollwatch.trace;

/** Takes the events of one schema during a scan. {@link EventCollectors} picks one for each schema. */
@FunctionalInterface
interface EventCollector {
    /** Steps over events that nothing is built from. */
    EventCollector IGNORE = timeNs -> true;

    /** How a schema's events are counted. */
    enum Category {
        /** Symbols, clock syncs and metadata, which are not counted as events. */
        DESCRIPTION,
        /** Tokio's events and the profilers' samples. */
        RUNTIME,
        /** All others, which are also counted by name. */
        APPLICATION
    }

    /** Takes the event whose fields were just read. Returns false if it lacks one that it needs. */
    boolean collect(long timeNs);

    default Category category() {
        return Category.APPLICATION;
    }
}
