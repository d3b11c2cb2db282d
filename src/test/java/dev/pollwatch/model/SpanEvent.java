package dev.pollwatch.model;

import dev.pollwatch.support.SpanEvents;
import dev.pollwatch.support.TraceWriter;

/**
 * What an {@link Event} says about a span.
 *
 * @param parent for an enter the explicit one, or 0
 * @param route its attribute, or null
 * @param elapsedNs for a single event
 */
record SpanEvent(Step step, long id, long parent, String route, long elapsedNs) {
    enum Step {
        ENTER,
        EXIT,
        CLOSE,
        SINGLE
    }

    String name() {
        return step == Step.SINGLE ? route : "step" + id % 3;
    }

    /** Whether its callsite has no field for a route. */
    boolean isPlain() {
        return step != Step.SINGLE && id % 3 == 0;
    }

    void writeTo(TraceWriter trace, long timeNs, long task) {
        String[] attributes = isPlain() ? new String[0] : new String[] {"route", route};
        switch (step) {
            case ENTER -> SpanEvents.enter(trace, timeNs, task, id, parent, name(), attributes);
            case EXIT -> SpanEvents.exit(trace, timeNs, task, id, name(), attributes);
            case CLOSE -> SpanEvents.close(trace, timeNs, id);
            case SINGLE -> SpanEvents.metrique(trace, timeNs - elapsedNs, timeNs, task, route);
        }
    }
}
