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

    void writeTo(TraceWriter trace, long timeNs, long task) {
        switch (step) {
            case ENTER -> SpanEvents.enter(trace, timeNs, task, id, parent, name(), "route", route);
            case EXIT -> SpanEvents.exit(trace, timeNs, task, id, name(), "route", route);
            case CLOSE -> SpanEvents.close(trace, timeNs, id);
            case SINGLE -> SpanEvents.metrique(trace, timeNs - elapsedNs, timeNs, task, route);
        }
    }
}
