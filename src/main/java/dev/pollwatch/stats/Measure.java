package dev.pollwatch.stats;

import org.jspecify.annotations.Nullable;

/** The numbers that windows hold. Each is the table column of the same name. */
public enum Measure {
    POLLS,
    BUSY_NS,
    DURATION_SUM_NS,
    MAX_DURATION_NS(Fold.MAX),
    MEASURED_POLLS,
    DELAY_SUM_NS(MEASURED_POLLS),
    MAX_DELAY_NS(Fold.MAX),
    UNINSTRUMENTED_POLLS,
    UNPROVEN_POLLS,
    SPAWNS,
    TERMINATIONS,
    PARKS,
    UNPARKS,
    OBSERVED_NS,
    ACTIVE_PERIODS,
    ACTIVE_WALL_NS(ACTIVE_PERIODS),
    ACTIVE_CPU_NS(ACTIVE_PERIODS),
    KERNEL_WAIT_READINGS,
    KERNEL_WAIT_NS(KERNEL_WAIT_READINGS),
    MAX_KERNEL_WAIT_NS(Fold.MAX),
    MAX_LOCAL_QUEUE(Fold.MAX),
    WORKERS(Fold.MAX),
    GLOBAL_QUEUE_READINGS,
    GLOBAL_QUEUE_SUM(GLOBAL_QUEUE_READINGS),
    MAX_GLOBAL_QUEUE(Fold.MAX),
    ALIVE_TASKS(Fold.MAX),
    MIN_ALIVE_TASKS(Fold.MIN),
    SAMPLES;

    final Fold fold;

    /** For a sum of readings, their count. With no reading the sum is unknown, not zero. */
    final @Nullable Measure readings;

    enum Fold {
        SUM(0),
        MAX(Long.MIN_VALUE),
        MIN(Long.MAX_VALUE);

        final long empty;

        Fold(long empty) {
            this.empty = empty;
        }

        long apply(long a, long b) {
            return switch (this) {
                case SUM -> a + b;
                case MAX -> Math.max(a, b);
                case MIN -> Math.min(a, b);
            };
        }
    }

    Measure() {
        this(Fold.SUM);
    }

    Measure(Fold fold) {
        this.fold = fold;
        this.readings = null;
    }

    Measure(Measure readings) {
        this.fold = Fold.SUM;
        this.readings = readings;
    }
}
