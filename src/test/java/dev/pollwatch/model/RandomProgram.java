package dev.pollwatch.model;

import dev.pollwatch.model.SpanEvent.Step;
import dev.pollwatch.summary.Cause;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Runs random tasks over locks, pools and channels on a toy runtime, and logs them as dial9 would. */
final class RandomProgram {
    private static final int OFF_WORKERS = 255;
    private static final long HIDDEN_TASK = 1L << 40;
    private static final long MS = 1_000_000;

    final List<Event> timeline = new ArrayList<>();
    final List<Task> tasks = new ArrayList<>();

    private final Random random;
    private final Task[] running;
    private final Deque<Task> ready = new ArrayDeque<>();
    private final TreeMap<Long, Wait> sleeping = new TreeMap<>();
    private final List<Semaphore> pools = new ArrayList<>();
    private final List<Channel> channels = new ArrayList<>();
    private long nowNs = RandomTimeline.START_NS;
    private long spans;

    static final class Task {
        final List<Wait> waits = new ArrayList<>();
        long id;
        private final Deque<Action> script = new ArrayDeque<>();
        private final List<Span> open = new ArrayList<>();

        String location() {
            return "src/main.rs:" + id % 3 + ":1";
        }
    }

    /** A request has no step. */
    static final class Span {
        long id;
        String route;
        String step;
        boolean closed;

        private SpanEvent event(Step what) {
            return new SpanEvent(what, id, 0, step == null ? route : null, 0);
        }
    }

    /** Its span is null outside any, and its end is 0 if it has none. */
    static final class Wait {
        Task task;
        Span span;
        long fromNs;
        long toNs;
        Cause.Kind endedBy;
        Task waker;
    }

    /** Tokio's locks, pools and channels are all made of these. */
    private static final class Semaphore {
        final Deque<Wait> queue = new ArrayDeque<>();
        int permits;

        Semaphore(int permits) {
            this.permits = permits;
        }
    }

    private record Channel(Semaphore room, Semaphore items) {}

    private interface Action {
        void run(Task task, int worker);
    }

    RandomProgram(Random random, int requests) {
        this.random = random;
        running = new Task[1 + random.nextInt(3)];
        for (int left = 1 + random.nextInt(3); left > 0; left--) {
            pools.add(new Semaphore(1 + random.nextInt(3)));
        }
        for (int left = random.nextInt(3); left > 0; left--) {
            Channel channel = new Channel(new Semaphore(1 + random.nextInt(3)), new Semaphore(0));
            spawn(
                    0,
                    0,
                    repeat(
                            4 * requests,
                            () -> join(List.of(acquire(channel.items), release(channel.room, false)), work(1, false))));
            channels.add(channel);
        }
        spawn(0, 0, repeat(requests, () -> {
            List<Action> request = inSpan("/r" + random.nextInt(2), work(3, true));
            return List.of(sleep(Cause.Kind.IO_OR_TIMER), (task, worker) -> spawn(worker, 1, request));
        }));
        while (!ready.isEmpty() || !sleeping.isEmpty() || Arrays.stream(running).anyMatch(Objects::nonNull)) {
            step(random.nextInt(running.length));
        }
    }

    /** Pools are taken in any order, so some programs deadlock. */
    private List<Action> work(int depth, boolean inRequest) {
        return repeat(1 + random.nextInt(2), () -> {
            int choice = random.nextInt(depth == 0 ? 2 : 8);
            if (choice < 2) {
                return List.of(sleep(choice == 0 ? Cause.Kind.IO_OR_TIMER : Cause.Kind.THREAD));
            } else if (choice < 4 && inRequest) {
                return inSpan(null, work(depth - 1, true));
            } else if (choice == 4 && !channels.isEmpty()) {
                Channel channel = channels.get(random.nextInt(channels.size()));
                return List.of(acquire(channel.room), release(channel.items, false));
            } else if (choice == 5) {
                Semaphore handle = new Semaphore(0);
                List<Action> child = join(work(depth - 1, false), List.of(release(handle, true)));
                return List.of((task, worker) -> spawn(worker, 2, child), acquire(handle));
            }
            Semaphore pool = pools.get(random.nextInt(pools.size()));
            return join(
                    join(List.of(acquire(pool)), work(random.nextInt(10) == 0 ? depth - 1 : 0, inRequest)),
                    List.of(release(pool, false)));
        });
    }

    private Action sleep(Cause.Kind endedBy) {
        return (task, worker) -> {
            long dueNs = nowNs + (1 + random.nextInt(400)) * MS;
            Wait wait = suspend(task, worker);
            wait.endedBy = endedBy;
            while (sleeping.putIfAbsent(dueNs, wait) != null) {
                dueNs++;
            }
        };
    }

    private Action acquire(Semaphore semaphore) {
        return (task, worker) -> {
            if (semaphore.permits > 0) {
                semaphore.permits--;
            } else {
                semaphore.queue.add(suspend(task, worker));
            }
        };
    }

    /** A task that finishes wakes its handle under its worker's id. */
    private Action release(Semaphore semaphore, boolean finishing) {
        return (task, worker) -> {
            Wait first = semaphore.queue.poll();
            if (first == null) {
                semaphore.permits++;
            } else {
                first.endedBy = Cause.Kind.TASK;
                first.waker = task;
                wake(first, worker, finishing ? HIDDEN_TASK + worker : task.id);
            }
        };
    }

    private List<Action> inSpan(String route, List<Action> inside) {
        Span span = new Span();
        span.id = 3 * ++spans + (route != null ? 1 : 2 * random.nextInt(2));
        span.step = route != null ? null : "step" + span.id % 3;
        Action open = (task, worker) -> {
            span.route = route != null ? route : task.open.get(0).route;
            task.open.add(span);
            log(task, worker, span, Step.ENTER);
        };
        Action close = (task, worker) -> {
            task.open.remove(span);
            span.closed = true;
            log(task, worker, span, Step.EXIT);
            log(task, worker, span, Step.CLOSE);
        };
        return join(join(List.of(open), inside), List.of(close));
    }

    private void step(int worker) {
        Task task = running[worker];
        if (task != null && task.script.isEmpty()) {
            log(Event.Kind.TERMINATE, worker, task.id, 0);
            log(Event.Kind.END, worker, 0, 0);
            running[worker] = null;
        } else if (task != null) {
            task.script.remove().run(task, worker);
        } else if (!ready.isEmpty()) {
            Task next = ready.remove();
            running[worker] = next;
            log(Event.Kind.START, worker, next.id, 0);
            next.open.forEach(span -> log(next, worker, span, Step.ENTER));
        } else if (!sleeping.isEmpty()
                && (sleeping.firstKey() <= nowNs || Arrays.stream(running).allMatch(Objects::isNull))) {
            log(Event.Kind.PARK, worker, 0, 0);
            nowNs = Math.max(nowNs, sleeping.firstKey());
            Wait due = sleeping.pollFirstEntry().getValue();
            boolean byThread = due.endedBy == Cause.Kind.THREAD;
            wake(due, byThread ? OFF_WORKERS : worker, byThread ? 0 : HIDDEN_TASK + worker);
            log(Event.Kind.UNPARK, worker, 0, 0);
        }
    }

    private void spawn(int worker, int location, List<Action> script) {
        Task task = new Task();
        tasks.add(task);
        task.id = 3L * tasks.size() + location;
        task.script.addAll(script);
        log(Event.Kind.SPAWN, worker, task.id, 0);
        ready.add(task);
    }

    private Wait suspend(Task task, int worker) {
        Wait wait = new Wait();
        for (int i = task.open.size() - 1; i >= 0; i--) {
            log(task, worker, task.open.get(i), Step.EXIT);
        }
        log(Event.Kind.END, worker, 0, 0);
        running[worker] = null;
        wait.task = task;
        wait.span = task.open.isEmpty() ? null : task.open.get(task.open.size() - 1);
        wait.fromNs = nowNs;
        task.waits.add(wait);
        return wait;
    }

    private void wake(Wait wait, int worker, long wakerId) {
        log(Event.Kind.WAKE, worker, wait.task.id, wakerId);
        wait.toNs = nowNs;
        ready.add(wait.task);
    }

    private void log(Event.Kind kind, int worker, long task, long waker) {
        nowNs += 1 + random.nextInt(2000);
        timeline.add(new Event(nowNs, kind, worker + 1, worker, task, waker, true, null));
    }

    private void log(Task task, int worker, Span span, Step what) {
        nowNs += 1 + random.nextInt(2000);
        timeline.add(new Event(nowNs, worker + 1, task.id, span.event(what)));
    }

    private static List<Action> repeat(int times, Supplier<List<Action>> part) {
        return Stream.generate(part).limit(times).flatMap(List::stream).toList();
    }

    private static List<Action> join(List<Action> first, List<Action> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
