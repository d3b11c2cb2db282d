package dev.pollwatch.model;

import dev.pollwatch.support.LocalRun.Poll;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The rules for spans in their plainest form: one whole timeline, and every poll at hand. */
final class SpanModel {
    final List<Row> rows = new ArrayList<>();

    private final List<Poll> polls;
    private final Map<Long, Open> open = new HashMap<>();
    private final List<Entry> entered = new ArrayList<>();

    /** A row of {@code spans}, in monotonic time, with -1 for null. */
    record Row(
            long startNs,
            long elapsedNs,
            String name,
            String parentName,
            String requestName,
            String route,
            long task,
            long runningNs,
            long delayNs,
            long waitingNs,
            long startDelayNs,
            long activeNs) {}

    private record Entry(Open span, long task, long timeNs) {}

    private static final class Open {
        long startNs;
        long task;
        String name;
        Open parent;
        String route;
        long activeNs;

        String requestName() {
            return parent == null ? name : parent.requestName();
        }
    }

    /** Takes the polls in order of their starts. */
    SpanModel(List<Event> timeline, List<Poll> polls) {
        this.polls = polls;
        for (Event event : timeline) {
            if (event.span() != null) {
                switch (event.span().step()) {
                    case ENTER -> enter(event);
                    case EXIT -> exit(event);
                    case CLOSE -> finish(open.remove(event.span().id()), event.timeNs());
                    case SINGLE -> {
                        Open span = begin(event, event.timeNs() - event.span().elapsedNs(), null);
                        span.activeNs = -1;
                        finish(span, event.timeNs());
                    }
                }
            }
        }
    }

    private static Open begin(Event event, long startNs, Open parent) {
        Open span = new Open();
        span.startNs = startNs;
        span.task = event.task();
        span.name = event.span().name();
        span.parent = parent;
        span.route = parent == null ? null : parent.route;
        update(span, event);
        return span;
    }

    private static void update(Open span, Event event) {
        span.route = event.span().route() == null ? span.route : event.span().route();
    }

    private void enter(Event event) {
        Open innermost = null;
        for (Entry entry : entered) {
            if (event.task() != 0 && entry.task == event.task()) {
                innermost = entry.span;
            }
        }
        Open parent = open.getOrDefault(event.span().parent(), innermost);
        open.putIfAbsent(event.span().id(), begin(event, event.timeNs(), parent));
        Open span = open.get(event.span().id());
        update(span, event);
        entered.add(new Entry(span, event.task(), event.timeNs()));
    }

    private void exit(Event event) {
        Open span = open.get(event.span().id());
        if (span == null) {
            return;
        }
        update(span, event);
        for (long task : List.of(event.task(), span.task)) {
            for (int i = entered.size() - 1; i >= 0; i--) {
                if (entered.get(i).span == span && entered.get(i).task == task) {
                    span.activeNs += event.timeNs() - entered.remove(i).timeNs;
                    return;
                }
            }
        }
    }

    private void finish(Open span, long endNs) {
        if (span == null) {
            return;
        }
        entered.removeIf(entry -> entry.span == span);
        long runningNs = 0;
        long delayNs = 0;
        long waitingNs = 0;
        long startDelayNs = -1;
        long gapFromNs = span.startNs;
        for (Poll poll : polls) {
            if (span.task == 0 || poll.task() != span.task || poll.endNs() <= span.startNs || poll.startNs() > endNs) {
                continue;
            }
            if (poll.startNs() <= span.startNs) {
                startDelayNs = poll.delayNs() == null ? -1 : poll.delayNs();
            } else if (poll.endProven() && poll.delayNs() != null) {
                long gapNs = poll.startNs() - gapFromNs;
                delayNs += Math.min(gapNs, poll.delayNs());
                waitingNs += Math.max(0, gapNs - poll.delayNs());
            }
            if (poll.endProven()) {
                runningNs += Math.min(endNs, poll.endNs()) - Math.max(span.startNs, poll.startNs());
            }
            gapFromNs = poll.endNs();
        }
        rows.add(new Row(
                span.startNs,
                endNs - span.startNs,
                span.name,
                span.parent == null ? null : span.parent.name,
                span.requestName(),
                span.route,
                span.task,
                runningNs,
                delayNs,
                waitingNs,
                startDelayNs,
                span.activeNs));
    }
}
