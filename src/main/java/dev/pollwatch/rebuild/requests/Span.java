package dev.pollwatch.rebuild.requests;

import dev.pollwatch.base.config.AttributeRules;
import dev.pollwatch.base.text.Secrets;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.trace.SpanLabel;
import org.jspecify.annotations.Nullable;

/** One span, from its first enter until it is a row. Times are monotonic. */
public final class Span {
    private static final int VERSION = 1;

    /** A time that was not measured. */
    public static final long NONE = -1;

    static final long OPEN = Long.MAX_VALUE;

    final long id;

    /** dial9's id, which another span may get after this one. */
    final long recordedId;

    final long startNs;
    final long offsetNs;
    final long taskId;
    final String name;
    SpanLabel label;
    long parentId;
    long requestId;
    @Nullable String parentName;
    String requestName;
    @Nullable String route;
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
    SpanLabel lastSeenLabel;
    @Nullable TaskSpans task;
    @Nullable Span older;
    @Nullable Span newer;
    int entered;

    Span(
            long id,
            long recordedId,
            long startNs,
            long offsetNs,
            long taskId,
            String name,
            SpanLabel label) {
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

    void write(WireWriter out) {
        out.part(
                VERSION,
                fields -> {
                    label.write(
                            fields.i64(id)
                                    .i64(recordedId)
                                    .i64(startNs)
                                    .i64(offsetNs)
                                    .i64(taskId)
                                    .text(name));
                    fields.i64(parentId)
                            .i64(requestId)
                            .optionalText(parentName)
                            .text(requestName)
                            .optionalText(route);
                    fields.i64(endNs).i64(lastEventNs).i64(runningNs).i64(delayNs).i64(waitingNs);
                    fields.i64(startDelayNs).i64(activeNs).flag(startProven).flag(startSettled);
                });
    }

    static Span read(WireReader in, AttributeRules rules) {
        return in.part(
                Span.class,
                VERSION,
                version -> {
                    Span span =
                            new Span(
                                    in.i64(),
                                    in.i64(),
                                    in.i64(),
                                    in.i64(),
                                    in.i64(),
                                    Secrets.scrub(in.text()),
                                    SpanLabel.read(in).under(rules));
                    span.parentId = in.i64();
                    span.requestId = in.i64();
                    span.parentName = Secrets.scrubOptional(in.optionalText());
                    span.requestName = Secrets.scrub(in.text());
                    span.route = Secrets.scrubOptional(in.optionalText());
                    span.endNs = in.i64();
                    span.lastEventNs = in.i64();
                    span.runningNs = in.i64();
                    span.delayNs = in.i64();
                    span.waitingNs = in.i64();
                    span.startDelayNs = in.i64();
                    span.activeNs = in.i64();
                    span.startProven = in.flag();
                    span.startSettled = in.flag();
                    return span;
                });
    }
}
