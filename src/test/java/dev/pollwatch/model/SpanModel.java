package dev.pollwatch.model;

import dev.pollwatch.summary.Role;
import dev.pollwatch.support.LocalRun.Poll;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The rules for spans in their plainest form: one whole timeline, and every poll at hand. */
final class SpanModel {
    private static final long NEVER = Long.MAX_VALUE;
    private static final long LOOP_FROM_NS = 10_000_000_000L;
    private static final int LOOP_CHILDREN = 20;
    private static final int MAX_DEPTH = 64;

    private final List<Poll> polls;
    private final List<Span> spans = new ArrayList<>();
    private final Map<Long, Span> open = new HashMap<>();
    private final List<Entry> entered = new ArrayList<>();
    private final Map<Integer, Long> polledByWorker = new HashMap<>();
    private final Map<Long, Span> spawnedIn = new HashMap<>();
    private final Set<Poll> lastPolls = new HashSet<>();

    /** A row of {@code spans}, in monotonic time, with -1 for null. */
    record Row(
            long startNs,
            long elapsedNs,
            long closedNs,
            Role role,
            String name,
            String parentName,
            String requestName,
            String route,
            long task,
            Parts parts,
            long activeNs) {}

    record Parts(long runningNs, long delayNs, long waitingNs, long startDelayNs) {}

    private record Entry(Span span, long task, long timeNs) {}

    private static final class Span {
        long startNs;
        long exitNs = NEVER;
        long closedNs = NEVER;
        long task;
        String name;
        String route;
        boolean plain;
        Span parent;
        int depth;
        int children;
        boolean repeats;
        boolean holdsRoute;
        long activeNs;
        long ownActiveNs;
    }

    /** Takes the polls in order of their starts. */
    SpanModel(List<Event> timeline, List<Poll> polls) {
        this.polls = polls;
        for (Event event : timeline) {
            switch (event.kind()) {
                case START -> polledByWorker.put(event.worker(), event.task());
                case END -> polledByWorker.remove(event.worker());
                case SPAWN -> spawnedIn.put(event.task(), innermost(polledByWorker.getOrDefault(event.worker(), 0L)));
                case TERMINATE -> lastPolls.add(pollAt(event.task(), event.timeNs()));
                case SPAN -> follow(event);
                default -> {}
            }
        }
        lastPolls.remove(null);
    }

    List<Row> rows() {
        return spans.stream()
                .filter(span -> span.closedNs != NEVER)
                .map(this::rowOf)
                .toList();
    }

    private void follow(Event event) {
        Span span = open.get(event.span().id());
        switch (event.span().step()) {
            case ENTER -> enter(event, span == null ? begin(event) : span);
            case EXIT -> exit(event, span);
            case CLOSE -> close(event, open.remove(event.span().id()));
            case SINGLE -> {
                Span single = add(event, event.timeNs() - event.span().elapsedNs());
                single.activeNs = -1;
                single.closedNs = event.timeNs();
            }
        }
    }

    private Span add(Event event, long startNs) {
        Span span = new Span();
        span.startNs = startNs;
        span.task = event.task();
        span.name = event.span().name();
        span.plain = event.span().isPlain();
        update(span, event);
        spans.add(span);
        return span;
    }

    private Span begin(Event event) {
        Span span = add(event, event.timeNs());
        Span parent = open.getOrDefault(event.span().parent(), innermost(span.task));
        parent = parent == null && isInFirstPoll(span) ? spawnedIn.get(span.task) : parent;
        span.parent = parent != null && parent.depth == MAX_DEPTH ? parent.parent : parent;
        if (span.parent != null) {
            span.depth = span.parent.depth + 1;
            span.parent.repeats |= span.parent.closedNs == NEVER
                    && ++span.parent.children >= LOOP_CHILDREN
                    && span.startNs - span.parent.startNs >= LOOP_FROM_NS;
        }
        for (Span around = span.parent; around != null && around.closedNs == NEVER; around = around.parent) {
            around.holdsRoute |= !span.plain;
        }
        open.put(event.span().id(), span);
        return span;
    }

    private static void update(Span span, Event event) {
        span.route = span.plain || event.span().route() == null
                ? span.route
                : event.span().route();
    }

    private Span innermost(long task) {
        return entered.stream()
                .filter(entry -> task != 0 && entry.task == task)
                .map(Entry::span)
                .reduce(null, (outer, inner) -> inner);
    }

    private void enter(Event event, Span span) {
        update(span, event);
        entered.add(new Entry(span, event.task(), event.timeNs()));
    }

    private void exit(Event event, Span span) {
        if (span == null) {
            return;
        }
        update(span, event);
        for (long task : List.of(event.task(), span.task)) {
            for (int i = entered.size() - 1; i >= 0; i--) {
                if (entered.get(i).span == span && entered.get(i).task == task) {
                    long activeNs = event.timeNs() - entered.remove(i).timeNs;
                    span.activeNs += activeNs;
                    span.ownActiveNs += task == span.task ? activeNs : 0;
                    span.exitNs = task == span.task ? event.timeNs() : span.exitNs;
                    return;
                }
            }
        }
    }

    private void close(Event event, Span span) {
        if (span != null) {
            span.closedNs = event.timeNs();
            if (entered.removeIf(entry -> entry.span == span && entry.task == span.task)) {
                span.exitNs = NEVER;
            }
            entered.removeIf(entry -> entry.span == span);
        }
    }

    private Poll pollAt(long task, long timeNs) {
        return polls.stream()
                .filter(poll -> task != 0 && poll.task() == task && poll.startNs() <= timeNs && timeNs < poll.endNs())
                .findFirst()
                .orElse(null);
    }

    private boolean isInFirstPoll(Span span) {
        return spawnedIn.containsKey(span.task)
                && polls.stream()
                        .filter(poll -> poll.task() == span.task)
                        .limit(1)
                        .anyMatch(poll -> poll.startNs() <= span.startNs && span.startNs < poll.endNs());
    }

    private long endNs(Span span) {
        boolean heldOpen = span.closedNs != NEVER && span.exitNs != NEVER && pollAt(span.task, span.closedNs) == null;
        return heldOpen ? span.exitNs : span.closedNs;
    }

    private boolean isLoop(Span span) {
        if (!span.plain) {
            return false;
        }
        boolean lasts = span.closedNs - span.startNs >= LOOP_FROM_NS;
        boolean wholeTask = isInFirstPoll(span)
                ? lasts || lastPolls.contains(pollAt(span.task, span.closedNs))
                : lasts && pollAt(span.task, span.startNs) == null;
        return span.parent == null || isLoop(span.parent)
                ? wholeTask || span.repeats || span.holdsRoute
                : span.repeats && isInFirstPoll(span) && span.parent.task != span.task;
    }

    private Row rowOf(Span span) {
        Span request = span;
        long lastEndNs = 0;
        while (request.parent != null && !isLoop(request) && !isLoop(request.parent)) {
            lastEndNs = Math.max(lastEndNs, endNs(request));
            request = request.parent;
        }
        Role inside = lastEndNs > endNs(request) ? Role.BACKGROUND : Role.STEP;
        return new Row(
                span.startNs,
                endNs(span) - span.startNs,
                span.closedNs,
                span != request ? inside : isLoop(span) ? Role.LOOP : Role.REQUEST,
                span.name,
                span == request ? null : span.parent.name,
                request.name,
                request.route,
                span.task,
                partsOf(span, endNs(span)),
                span.activeNs);
    }

    private Parts partsOf(Span span, long endNs) {
        List<Poll> own = polls.stream()
                .filter(poll -> span.task != 0 && poll.task() == span.task)
                .filter(poll -> poll.endNs() > span.startNs && poll.startNs() <= endNs)
                .toList();
        long runningNs = own.isEmpty() ? Math.min(span.ownActiveNs, endNs - span.startNs) : 0;
        long delayNs = 0;
        long waitingNs = 0;
        long startDelayNs = -1;
        long gapFromNs = span.startNs;
        for (Poll poll : own) {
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
        return new Parts(runningNs, delayNs, waitingNs, startDelayNs);
    }
}
