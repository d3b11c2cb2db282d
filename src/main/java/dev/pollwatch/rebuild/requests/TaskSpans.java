package dev.pollwatch.rebuild.requests;

import com.carrotsearch.hppc.LongObjectHashMap;
import dev.pollwatch.base.text.Secrets;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One task's spans: those that it has entered, and those that began on it and are open. */
final class TaskSpans {
    private static final int VERSION = 1;

    static final int MAX_ENTERED = 1024;
    static final long NOT_ENTERED = -1;

    /** How many changes of route are kept for the samples of a poll that stays open. */
    private static final int MAX_ROUTE_CHANGES = 4096;

    final long id;
    final PollHistory polls;

    /** The route of the innermost span that it has entered. */
    final Changes<String> routes = new Changes<>();

    /** Its newest open span, which is the one that it waits in between polls. */
    final Changes<Span> steps = new Changes<>();

    /** Whether it is on the list of tasks that the current round has changed. */
    boolean touched;

    private Span[] entered = new Span[4];
    private long[] enteredNs = new long[4];
    private int depth;
    private @Nullable Span newest;

    TaskSpans(long id, long knownFromNs) {
        this.id = id;
        this.polls = new PollHistory(knownFromNs);
    }

    int depth() {
        return depth;
    }

    boolean isIdle() {
        return depth == 0 && newest == null && polls.openSinceNs == PollHistory.NEVER;
    }

    /** The parent of a span that begins now. Single-event spans have no children. */
    @Nullable
    Span innermost() {
        for (int i = depth - 1; i >= 0; i--) {
            if (entered[i].isOpen() && !entered[i].isSingleEvent()) {
                return entered[i];
            }
        }
        return null;
    }

    void enter(Span span, long timeNs) {
        push(span, timeNs);
        routes.set(timeNs, route());
    }

    private void push(Span span, long timeNs) {
        if (depth == entered.length) {
            entered = Arrays.copyOf(entered, 2 * depth);
            enteredNs = Arrays.copyOf(enteredNs, 2 * depth);
        }
        entered[depth] = span;
        enteredNs[depth++] = timeNs;
        span.entered++;
    }

    /** Undoes the span's latest enter, and returns its time or {@link #NOT_ENTERED}. */
    long exit(Span span, long timeNs) {
        for (int i = depth - 1; i >= 0; i--) {
            if (entered[i] == span) {
                long sinceNs = enteredNs[i];
                remove(i);
                routes.set(timeNs, route());
                return sinceNs;
            }
        }
        return NOT_ENTERED;
    }

    /** A route that is recorded inside a span shows at its exit, and holds from the enter. */
    void routeChanged(Span span) {
        if (depth > 0 && entered[depth - 1] == span) {
            routes.set(enteredNs[depth - 1], route());
        }
    }

    /** Forgets the enters of spans that closed on another task, and returns how many. */
    int dropClosed(long timeNs) {
        int before = depth;
        for (int i = depth - 1; i >= 0; i--) {
            if (!entered[i].isOpen()) {
                remove(i);
            }
        }
        routes.set(timeNs, route());
        return before - depth;
    }

    void opened(Span span) {
        span.task = this;
        span.older = newest;
        if (newest != null) {
            newest.newer = span;
        }
        newest = span;
        steps.set(span.startNs, span);
    }

    void closed(Span span) {
        if (span.older != null) {
            span.older.newer = span.newer;
        }
        if (span.newer != null) {
            span.newer.older = span.older;
        } else {
            newest = span.older;
            steps.set(span.endNs, newest);
        }
        span.older = null;
        span.newer = null;
    }

    /** Forgets what no later round can ask about. */
    void trim(int keptPolls) {
        routes.trim(polls.openSinceNs, MAX_ROUTE_CHANGES);
        steps.trim(Long.MAX_VALUE, 1);
        polls.trim(keptPolls);
    }

    private void remove(int position) {
        entered[position].entered--;
        depth--;
        if (position < depth) {
            System.arraycopy(entered, position + 1, entered, position, depth - position);
            System.arraycopy(enteredNs, position + 1, enteredNs, position, depth - position);
        }
    }

    private @Nullable String route() {
        for (int i = depth - 1; i >= 0; i--) {
            if (entered[i].route != null) {
                return entered[i].route;
            }
        }
        return depth == 0 ? null : entered[depth - 1].requestName;
    }

    /** Its enters must all be of open spans. */
    void write(WireWriter out) {
        out.part(VERSION, fields -> {
            polls.write(fields.i64(id));
            fields.count(depth);
            for (int i = 0; i < depth; i++) {
                fields.i64(entered[i].recordedId).i64(enteredNs[i]);
            }
            fields.count(routes.size());
            for (int i = 0; i < routes.size(); i++) {
                fields.i64(routes.timeNs(i)).optionalText(routes.value(i));
            }
        });
    }

    static TaskSpans read(WireReader in, LongObjectHashMap<Span> open) {
        return in.part(TaskSpans.class, VERSION, version -> {
            TaskSpans task = new TaskSpans(in.i64(), 0);
            task.polls.restore(in);
            in.each(() -> task.push(Objects.requireNonNull(open.get(in.i64())), in.i64()));
            in.each(() -> task.routes.set(in.i64(), Secrets.scrubOptional(in.optionalText())));
            return task;
        });
    }
}
