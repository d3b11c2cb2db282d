package dev.pollwatch.rebuild.requests;

import dev.pollwatch.base.config.AttributeRules;
import dev.pollwatch.base.wire.Stored;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.trace.SpanLabel;
import org.jspecify.annotations.Nullable;

/** One span, from its first enter until it is a row. Times are monotonic. */
@Stored
public final class Span {

    /** A time that was not measured. */
    public static final long NONE = -1;

    static final long OPEN = Long.MAX_VALUE;

    final long id;

    /** dial9's id, which another span may get after this one. */
    final long recordedId;

    final long startNs;
    final long offsetNs;
    final long taskId;

    @Stored.Scrubbed
    final String name;

    SpanLabel label;
    long parentId;
    long requestId;

    @Stored.Scrubbed
    @Nullable
    String parentName;

    @Stored.Scrubbed
    String requestName;

    @Stored.Scrubbed
    @Nullable
    String route;

    long endNs = OPEN;
    long lastEventNs;

    /** While it is open these are minus its task's totals at its start. */
    long runningNs;

    long delayNs;
    long waitingNs;
    long startDelayNs = NONE;
    long activeNs;
    boolean startProven;

    /** Whether the poll that holds or follows its start has closed. */
    boolean startSettled;

    // Rebuilt after a restore.
    transient SpanLabel lastSeenLabel;
    transient @Nullable TaskSpans task;
    transient @Nullable Span older;
    transient @Nullable Span newer;
    transient int entered;

    Span(long id, long recordedId, long startNs, long offsetNs, long taskId, String name, SpanLabel label) {
        this.id = id;
        this.recordedId = recordedId;
        this.startNs = startNs;
        this.offsetNs = offsetNs;
        this.taskId = taskId;
        this.name = name;
        this.label = label;
        this.lastSeenLabel = label;
        this.lastEventNs = startNs;
        this.requestId = id;
        this.requestName = name;
    }

    public long id() {
        return id;
    }

    public boolean isRequest() {
        return parentId == 0;
    }

    public long parentId() {
        return parentId;
    }

    public long requestId() {
        return requestId;
    }

    public SpanLabel label() {
        return label;
    }

    public String name() {
        return name;
    }

    public @Nullable String parentName() {
        return parentName;
    }

    public String requestName() {
        return requestName;
    }

    public @Nullable String route() {
        return route;
    }

    /** 0 for no task. */
    public long taskId() {
        return taskId;
    }

    public long offsetNs() {
        return offsetNs;
    }

    public long startWallNs() {
        return startNs + offsetNs;
    }

    public long elapsedNs() {
        return endNs - startNs;
    }

    public long runningNs() {
        return runningNs;
    }

    public long delayNs() {
        return delayNs;
    }

    public long waitingNs() {
        return waitingNs;
    }

    public long unknownNs() {
        return elapsedNs() - runningNs - delayNs - waitingNs;
    }

    /** May be {@link #NONE}. */
    public long startDelayNs() {
        return startDelayNs;
    }

    /** {@link #NONE} for a single-event span. */
    public long activeNs() {
        return activeNs;
    }

    public boolean startProven() {
        return startProven;
    }

    boolean isOpen() {
        return endNs == OPEN;
    }

    boolean isSingleEvent() {
        return activeNs == NONE;
    }

    /** Where routes are grouped, a request with none goes by its name. */
    String routeOrRequestName() {
        return route == null ? requestName : route;
    }

    /** The rules about attributes may have changed since it was stored. */
    static Span restore(WireReader in, AttributeRules rules) {
        Span span = in.value(Span.class);
        span.label = span.label.under(rules);
        span.lastSeenLabel = span.label;
        return span;
    }
}
