package dev.pollwatch.rebuild.requests;

import com.carrotsearch.hppc.LongObjectHashMap;
import com.carrotsearch.hppc.cursors.ObjectCursor;
import dev.pollwatch.base.config.AttributeRules;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.ingest.segment.Anomaly;
import dev.pollwatch.trace.EventBlock;
import dev.pollwatch.trace.SpanLabel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/** Follows enters, exits and closes, and gives each span its parent, its route and its attributes. */
final class OpenSpans {
    private static final int VERSION = 2;

    private static final int MAX_OPEN = 65_536;
    private static final int MAX_ENTERS = 2 * MAX_OPEN;
    private static final int MAX_ROUTES = 500;
    private static final int MAX_NAMES = 1000;
    private static final long MAX_LABEL_BYTES = 32 << 20;
    private static final long EXPIRE_AFTER_NS = Duration.ofHours(1).toNanos();

    private final TaskTable tasks;
    private final Listener listener;
    private final ObjLongConsumer<Anomaly> anomalies;
    private final LongObjectHashMap<Span> open = new LongObjectHashMap<>();
    private final BoundedNames routes = new BoundedNames(MAX_ROUTES);
    private final BoundedNames names = new BoundedNames(MAX_NAMES);
    private long lastId;
    private long labelBytes;
    private int enters;

    /** Hears of each span's beginning, and then of its close or its loss. */
    interface Listener {
        void began(Span span);

        void closed(Span span);

        void lost(Span span);
    }

    OpenSpans(TaskTable tasks, Listener listener, ObjLongConsumer<Anomaly> anomalies) {
        this.tasks = tasks;
        this.listener = listener;
        this.anomalies = anomalies;
    }

    void enter(long timeNs, long offsetNs, long recordedId, long taskId, long recordedParent, SpanLabel label) {
        Span span = open.get(recordedId);
        if (span != null && label != span.lastSeenLabel && !isSameCallsite(label, span.label)) {
            // The close of the span that had this id was lost.
            lose(span, timeNs, Anomaly.REUSED_SPAN_IDS);
            span = null;
        }
        TaskSpans task = taskOf(span, taskId);
        if (span == null) {
            Span parent = recordedParent == 0 ? null : open.get(recordedParent);
            // Threads outside any task have nothing to do with each other.
            parent = parent != null || taskId == 0 ? parent : task.innermost();
            span = begin(timeNs, offsetNs, recordedId, task, parent, label);
            listener.began(span);
        } else {
            update(span, task, timeNs, label);
        }
        push(task, span, timeNs);
    }

    /** A single-event span counts as entered throughout, so that its task has its route. */
    void startSingle(long timeNs, long offsetNs, long recordedId, long taskId, SpanLabel label) {
        Span twin = open.get(recordedId);
        if (twin != null) {
            lose(twin, timeNs, Anomaly.REUSED_SPAN_IDS);
        }
        tasks.rememberPolls();
        TaskSpans task = tasks.touch(taskId);
        Span span = begin(timeNs, offsetNs, recordedId, task, null, label);
        span.activeNs = Span.NONE;
        listener.began(span);
        if (taskId != 0) {
            push(task, span, timeNs);
        }
    }

    /** The recorder's own active time may be {@link EventBlock#ABSENT}. */
    void exit(long timeNs, long recordedId, long taskId, long activeNs, SpanLabel label) {
        Span span = open.get(recordedId);
        if (span == null) {
            anomalies.accept(Anomaly.UNBALANCED_SPAN_EVENTS, 1);
            return;
        }
        TaskSpans task = taskOf(span, taskId);
        update(span, task, timeNs, label);
        long enteredNs = task.exit(span, timeNs);
        if (enteredNs == TaskSpans.NOT_ENTERED) {
            // A future can be dropped outside the task that polled it.
            enteredNs = taskOf(span, span.taskId).exit(span, timeNs);
        }
        if (enteredNs == TaskSpans.NOT_ENTERED) {
            anomalies.accept(Anomaly.UNBALANCED_SPAN_EVENTS, 1);
        } else {
            enters--;
            span.activeNs += activeNs == EventBlock.ABSENT ? Math.max(0, timeNs - enteredNs) : activeNs;
        }
    }

    void close(long timeNs, long recordedId) {
        Span span = open.get(recordedId);
        if (span == null) {
            anomalies.accept(Anomaly.SPANS_WITHOUT_ENTER, 1);
            return;
        }
        if (span.entered > 0 && !span.isSingleEvent()) {
            anomalies.accept(Anomaly.UNBALANCED_SPAN_EVENTS, span.entered);
        }
        remove(span, timeNs);
        listener.closed(span);
    }

    /** Gives up the spans that have been silent for too long. */
    void sweep(long untilNs) {
        for (Span span : all()) {
            if (span.lastEventNs < untilNs - EXPIRE_AFTER_NS) {
                lose(span, untilNs, Anomaly.EVICTED_SPANS);
            }
        }
        enters -= tasks.sweep(untilNs);
    }

    void breakOff(long untilNs) {
        all().forEach(span -> lose(span, untilNs, Anomaly.UNFINISHED_SPANS));
        open.release();
        enters = 0;
    }

    /** In the order in which they began. */
    List<Span> all() {
        List<Span> spans = new ArrayList<>(open.size());
        for (ObjectCursor<Span> span : open.values()) {
            spans.add(span.value);
        }
        spans.sort(Comparator.comparingLong(Span::id));
        return spans;
    }

    private TaskSpans taskOf(@Nullable Span span, long taskId) {
        return span != null && span.task != null && span.taskId == taskId
                ? tasks.touch(span.task)
                : tasks.touch(taskId);
    }

    private Span begin(
            long timeNs, long offsetNs, long recordedId, TaskSpans task, @Nullable Span parent, SpanLabel label) {
        if (open.size() == MAX_OPEN) {
            evictQuietest(timeNs);
        }
        // A time stays unique when a later run goes on with the same process, as a count would not.
        lastId = Math.max(lastId + 1, timeNs);
        Span span = new Span(lastId, recordedId, timeNs, offsetNs, task.id, names.admit(label.name()), label);
        if (parent != null) {
            span.parentId = parent.id;
            span.requestId = parent.requestId;
            span.parentName = parent.name;
            span.requestName = parent.requestName;
            span.route = parent.route;
        }
        setLabel(span, label);
        open.put(recordedId, span);
        task.opened(span);
        return span;
    }

    private void update(Span span, TaskSpans task, long timeNs, SpanLabel label) {
        span.lastEventNs = timeNs;
        if (label != span.lastSeenLabel) {
            span.lastSeenLabel = label;
            labelBytes -= span.label.sizeInBytes();
            setLabel(span, span.label.updatedBy(label));
            task.routeChanged(span);
        }
    }

    private void setLabel(Span span, SpanLabel label) {
        span.label = labelBytes > MAX_LABEL_BYTES ? label.withoutAttributes() : label;
        labelBytes += span.label.sizeInBytes();
        String route = label.route();
        if (route != null) {
            span.route = routes.admit(route);
        }
    }

    private void push(TaskSpans task, Span span, long timeNs) {
        // Otherwise its exit will be counted as unbalanced.
        if (task.depth() < TaskSpans.MAX_ENTERED && enters < MAX_ENTERS) {
            task.enter(span, timeNs);
            enters++;
        }
    }

    /** Takes a quarter at once, so that finding them costs little per span. */
    private void evictQuietest(long timeNs) {
        List<Span> spans = all();
        spans.sort(Comparator.comparingLong(span -> span.lastEventNs));
        spans.subList(0, MAX_OPEN / 4).forEach(span -> lose(span, timeNs, Anomaly.EVICTED_SPANS));
    }

    private void lose(Span span, long timeNs, Anomaly why) {
        anomalies.accept(why, 1);
        remove(span, timeNs);
        listener.lost(span);
    }

    private void remove(Span span, long timeNs) {
        open.remove(span.recordedId);
        labelBytes -= span.label.sizeInBytes();
        span.endNs = Math.max(span.startNs, timeNs);
        TaskSpans task = taskOf(span, span.taskId);
        while (span.entered > 0 && task.exit(span, timeNs) != TaskSpans.NOT_ENTERED) {
            enters--;
        }
        task.closed(span);
    }

    private static boolean isSameCallsite(SpanLabel a, SpanLabel b) {
        return a.name().equals(b.name()) && Objects.equals(a.target(), b.target());
    }

    void write(WireWriter out) {
        out.part(VERSION, fields -> {
            fields.i64(lastId).i32(enters).list(all());
            routes.write(fields);
            names.write(fields);
            tasks.write(fields);
        });
    }

    void restore(WireReader in, AttributeRules rules) {
        in.restorePart(OpenSpans.class, VERSION, version -> {
            lastId = in.i64();
            enters = in.i32();
            if (version == 1) {
                // The crates of span targets, which once counted as own code.
                in.texts();
            }
            List<Span> spans = in.list(from -> Span.restore(from, rules));
            spans.forEach(span -> open.put(span.recordedId, span));
            routes.restore(in);
            names.restore(in);
            tasks.restore(in, open);
            for (Span span : spans) {
                labelBytes += span.label.sizeInBytes();
                tasks.touch(span.taskId).opened(span);
            }
        });
    }
}
