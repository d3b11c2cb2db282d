package dev.pollwatch.rebuild.pass;

import dev.pollwatch.base.config.Settings;
import dev.pollwatch.rebuild.polls.WorkerEvents;
import dev.pollwatch.rebuild.polls.WorkerPeriods;
import dev.pollwatch.summary.Example;
import dev.pollwatch.summary.Excess;
import dev.pollwatch.summary.Measure;
import dev.pollwatch.summary.Stats;
import dev.pollwatch.summary.Stretch;
import dev.pollwatch.summary.Subject;
import dev.pollwatch.summary.Window;
import dev.pollwatch.trace.EventBlock;

/** Reduces one worker's parks, active periods and kernel waits into windows. */
public final class WorkerReducer implements WorkerPeriods.Listener {
    /** A shorter active period says little about contention. */
    private static final long CONTENTION_FROM_NS = 1_000_000;

    /** A parked thread uses microseconds of CPU time, not this much. */
    private static final long UNRECORDED_FROM_CPU_NS = 5_000_000;

    private final Settings settings;
    private final Pass pass;
    private final int worker;
    private final long offsetNs;
    private final boolean hasLocalQueue;
    private final Cutoffs cutoffs;
    private final WorkerActivity activity;

    private Stats current = new Stats();
    private long currentFromNs;
    private long currentToNs;

    public WorkerReducer(Settings settings, Cutoffs cutoffs, WorkerEvents work, Pass pass) {
        this.settings = settings;
        this.pass = pass;
        worker = work.worker();
        offsetNs = work.round().offsetNs();
        hasLocalQueue = work.hasLocalQueue();
        this.cutoffs = cutoffs;
        activity = pass.activityOf(worker);
    }

    @Override
    public void event(int kind, long timeNs, int localQueue) {
        Stats stats = at(timeNs);
        if (hasLocalQueue) {
            stats.raise(Measure.MAX_LOCAL_QUEUE, localQueue);
        }
        if (kind != EventBlock.POLL_START) {
            stats.add(kind == EventBlock.PARK ? Measure.PARKS : Measure.UNPARKS, 1);
        }
    }

    @Override
    public void active(long fromNs, long toNs, long cpuNs) {
        Stats stats = at(toNs);
        long wallNs = toNs - fromNs;
        stats.add(Measure.ACTIVE_PERIODS, 1);
        stats.add(Measure.ACTIVE_WALL_NS, wallNs);
        stats.add(Measure.ACTIVE_CPU_NS, cpuNs);
        if (wallNs >= cutoffs.judgedPollNs()) {
            activity.periods.add(new WorkerActivity.Period(fromNs, toNs, cpuNs));
        }
        if (wallNs > CONTENTION_FROM_NS && cpuNs < cutoffs.starvedRatio() * wallNs) {
            stats.addCase(Excess.CPU_CONTENTION, Example.of(wallNs - cpuNs, fromNs, toNs, worker, offsetNs));
        }
    }

    @Override
    public void kernelWait(long parkedNs, long unparkedNs, long waitNs) {
        long fromNs = Math.max(unparkedNs - waitNs, 0);
        Stats stats = at(fromNs);
        stats.add(Measure.KERNEL_WAIT_READINGS, 1);
        stats.add(Measure.KERNEL_WAIT_NS, waitNs);
        stats.raise(Measure.MAX_KERNEL_WAIT_NS, waitNs);
        if (waitNs > CONTENTION_FROM_NS) {
            activity.kernelWaits.add(new Stretch(fromNs, unparkedNs));
        }
        if (waitNs > cutoffs.kernelWaitNs()) {
            stats.addCase(Excess.KERNEL_WAIT, Example.of(waitNs, fromNs, unparkedNs, worker, offsetNs));
        }
    }

    @Override
    public void idleWithWork(long fromNs, long toNs, long queued) {
        at(toNs).addCase(Excess.IDLE_WITH_WORK, Example.of(toNs - fromNs, fromNs, toNs, worker, offsetNs));
    }

    @Override
    public void unpolled(long fromNs, long toNs, boolean endsInPark) {
        if (toNs - fromNs >= cutoffs.unpolledNs()) {
            activity.unpolled.add(new WorkerActivity.Unpolled(new Stretch(fromNs, toNs), endsInPark));
        }
    }

    @Override
    public void parked(long fromNs, long toNs, long cpuNs) {
        if (toNs - fromNs >= cutoffs.slowDelayNs() / 2) {
            activity.parks.add(new Stretch(fromNs, toNs));
        }
        if (cpuNs >= UNRECORDED_FROM_CPU_NS && cpuNs < toNs - fromNs) {
            activity.unrecorded.add(new Stretch(fromNs, toNs));
        }
    }

    @Override
    public void seen(long firstNs, long lastNs, boolean endsParked, boolean endsUnpolled) {
        activity.firstNs = activity.firstNs == WorkerActivity.NEVER ? firstNs : activity.firstNs;
        activity.lastNs = lastNs;
        activity.endsParked = endsParked;
        activity.endsUnpolled = endsUnpolled;
    }

    private Stats at(long timeNs) {
        if (timeNs < currentFromNs || timeNs >= currentToNs) {
            Window window = pass.windows.at(timeNs + offsetNs, settings);
            current = window.stats(Subject.worker(worker, null));
            currentFromNs = window.startNs() - offsetNs;
            currentToNs = window.endNs() - offsetNs;
        }
        return current;
    }
}
