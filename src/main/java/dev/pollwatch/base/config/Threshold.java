package dev.pollwatch.base.config;

/** What a finding needs before it is raised. Each is an option, and can differ by service. */
public enum Threshold {
    LONG_POLL("long-poll", Unit.TIME, 10e6, "A poll this long is a `long_poll`."),
    LONG_POLL_CRITICAL(
            "long-poll-critical", Unit.TIME, 50e6, "A longer poll than this is critical."),
    STUCK_WORKER("stuck-worker", Unit.TIME, 1e9, "A poll open this long is a `stuck_worker`."),
    DELAY("scheduling-delay", Unit.TIME, 5e6, "A longer scheduling delay than this is slow."),
    DELAY_CRITICAL(
            "scheduling-delay-critical",
            Unit.TIME,
            50e6,
            "A `scheduling_delay` whose worst case is longer than this is critical."),
    DELAY_SHARE(
            "scheduling-delay-share",
            Unit.RATIO,
            0.02,
            "The least share of a location's measured polls that must be slow."),
    QUEUE_DEPTH("queue-depth", Unit.COUNT, 100, "A global queue of more tasks than this is deep."),
    QUEUE_DEPTH_CRITICAL(
            "queue-depth-critical", Unit.COUNT, 1000, "A deeper queue than this is critical."),
    QUEUE_DEPTH_SHARE(
            "queue-depth-share",
            Unit.RATIO,
            0.01,
            "The least share of a runtime's queue readings that must be deep."),
    IDLE_SHARE(
            "idle-with-work-share",
            Unit.RATIO,
            0.05,
            "The least share of a runtime's worker time that must be spent parked beside queued work."),
    IMBALANCE(
            "worker-imbalance",
            Unit.RATIO,
            3,
            "How many times the busiest worker's polls must exceed those of the least used one."),
    IMBALANCE_BUSY_SHARE(
            "worker-imbalance-busy-share",
            Unit.RATIO,
            0.5,
            "How busy the busiest worker must be. Tokio leaves workers asleep on purpose under a light load."),
    KERNEL_WAIT(
            "kernel-wait",
            Unit.TIME,
            1e6,
            "A longer wait in the kernel's run queue than this is slow."),
    KERNEL_WAIT_WARNING(
            "kernel-wait-warning",
            Unit.TIME,
            10e6,
            "A `kernel_wait` whose worst case is longer than this is a warning."),
    KERNEL_WAIT_SHARE(
            "kernel-wait-share",
            Unit.RATIO,
            0.1,
            "The least share of a worker's readings that must be slow."),
    CONTENTION_RATIO(
            "cpu-contention",
            Unit.RATIO,
            0.5,
            "An active period of over 1 ms with less CPU time per wall time than this is starved."),
    CONTENTION_SHARE(
            "cpu-contention-share",
            Unit.RATIO,
            0.1,
            "The least share of a worker's active periods that must be starved."),
    LEAK_TASKS(
            "task-leak",
            Unit.COUNT,
            100,
            "The least number of tasks by which the floor of alive tasks must have risen."),
    PAUSE("process-paused", Unit.TIME, 500e6, "A single pause this long is a `process_paused`."),
    PAUSE_SHARE(
            "process-paused-share",
            Unit.RATIO,
            0.05,
            "The least share of 10 s that shorter pauses must take."),
    BUSY_LOOP(
            "busy-loop",
            Unit.TIME,
            5e9,
            "A task that spins for this long at a stretch is a `busy_loop`."),
    BUSY_LOOP_SHARE(
            "busy-loop-share",
            Unit.RATIO,
            0.2,
            "The least share of one worker's time, over 10 s, that shorter loops in one place must take."),
    LOCK_WAIT(
            "lock-contention",
            Unit.TIME,
            20e6,
            "The least time that polls must wait for a lock in one function, within 10 s."),
    LOCK_WAIT_SHARE(
            "lock-contention-share",
            Unit.RATIO,
            0.01,
            "The least share of all time in polls that those waits must be."),
    NEVER_RAN(
            "tasks-never-ran",
            Unit.TIME,
            1e9,
            "Ready tasks that parked workers leave for this long are a `tasks_never_ran`."),
    UNPOLLED_WORK(
            "unpolled-work",
            Unit.TIME,
            100e6,
            "A worker held this long outside any poll is an `unpolled_work`."),
    MEMORY_GROWTH(
            "memory-growth-mib",
            Unit.COUNT,
            32,
            "The least number of MiB by which memory must have risen."),
    MEMORY_GROWTH_TIME(
            "memory-growth",
            Unit.TIME,
            120e9,
            "For how long it must have risen, unless the input ends while it is still rising."),
    LEAST_COUNT(
            "least-count",
            Unit.COUNT,
            10,
            "The least number of cases in a window, for every kind that is judged by share.");

    /** How a threshold is written. Times are held in nanoseconds. */
    public enum Unit {
        TIME,
        COUNT,
        RATIO
    }

    private final String key;
    private final Unit unit;
    private final double defaultValue;
    private final String description;

    Threshold(String key, Unit unit, double defaultValue, String description) {
        this.key = key;
        this.unit = unit;
        this.defaultValue = defaultValue;
        this.description = description;
    }

    public String key() {
        return key;
    }

    public Unit unit() {
        return unit;
    }

    public double defaultValue() {
        return defaultValue;
    }

    public String description() {
        return description;
    }
}
