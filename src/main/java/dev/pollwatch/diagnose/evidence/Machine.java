package dev.pollwatch.diagnose.evidence;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.rebuild.pass.WorkerActivity;
import dev.pollwatch.rebuild.polls.Round;
import dev.pollwatch.rebuild.polls.RoundEvents;
import dev.pollwatch.summary.Stretch;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.TreeMap;

/** What the machine has lately done to a process: pauses, and waits of its threads for a CPU. */
public final class Machine {
    private static final int VERSION = 1;

    /** A crowded host stays so for a while, and a wait this near a poll bears on it. */
    private static final long NEAR_NS = 1_000_000_000;

    private static final long SLOT_NS = 250_000_000;
    private static final long KEEP_NS = 10_000_000_000L;

    private final Heartbeat heartbeat = new Heartbeat();

    /** In order. The first {@link #knownPauses} were known at the last report. */
    private final List<Stretch> pauses = new ArrayList<>();

    private int knownPauses;

    /** The longest wait for a CPU that ended in each slot of time. */
    private final TreeMap<Long, Long> longestWaits = new TreeMap<>();

    public Heartbeat heartbeat() {
        return heartbeat;
    }

    public void follow(RoundEvents events) {
        heartbeat.follow(
                events,
                new Heartbeat.Listener() {
                    @Override
                    public void late(Stretch wait) {
                        addWait(wait);
                    }

                    @Override
                    public void paused(Stretch pause) {
                        pauses.add(pause);
                    }
                });
    }

    /** Takes in what the workers saw, before the detectors ask. */
    public void absorb(Collection<WorkerActivity> workers) {
        for (WorkerActivity worker : workers) {
            worker.kernelWaits.forEach(this::addWait);
            for (Stretch ran : worker.unrecorded) {
                newPauses()
                        .removeIf(
                                pause ->
                                        ran.overlapNs(pause.fromNs(), pause.toNs())
                                                > ran.lengthNs() / 2);
            }
        }
    }

    /** The pauses that have been proven since the last report. */
    public List<Stretch> newPauses() {
        return pauses.subList(knownPauses, pauses.size());
    }

    /** How much of a recent stretch of time the process stood still. */
    public long pausedNs(long fromNs, long toNs) {
        return pausedNs(pauses, fromNs, toNs);
    }

    /** The same for the new pauses alone, for what adds up from report to report. */
    public long newlyPausedNs(long fromNs, long toNs) {
        return pausedNs(newPauses(), fromNs, toNs);
    }

    /** Whether a time lies in a pause, or so soon after it that its backlog is being worked off. */
    public boolean isInWakeOfPause(long timeNs) {
        return pauses.stream()
                .anyMatch(
                        pause ->
                                timeNs >= pause.fromNs()
                                        && timeNs < pause.toNs() + pause.lengthNs());
    }

    /** The longest that any thread was seen to wait for a CPU, around a time. */
    public long longestWaitNear(long timeNs) {
        return longestWaits
                .subMap(slotOf(timeNs - NEAR_NS), true, slotOf(timeNs + NEAR_NS), true)
                .values()
                .stream()
                .max(Long::compare)
                .orElse(0L);
    }

    /**
     * Whether a measured wait for a CPU makes it plausible that the host caused a longer one. Few
     * waits are measured, so one of a third of the length is enough.
     */
    public static boolean explains(long seenNs, long waitNs) {
        return seenNs * 3 >= waitNs;
    }

    /** Ends a report. */
    public void advance(Round round) {
        if (round.breaks()) {
            heartbeat.reset();
            pauses.clear();
            longestWaits.clear();
        } else if (round.untilNs() != Long.MIN_VALUE) {
            pauses.removeIf(pause -> pause.toNs() < round.untilNs() - KEEP_NS);
            longestWaits.headMap(slotOf(round.untilNs() - KEEP_NS)).clear();
        }
        knownPauses = pauses.size();
    }

    private void addWait(Stretch wait) {
        longestWaits.merge(slotOf(wait.toNs()), wait.lengthNs(), Math::max);
    }

    private static long pausedNs(List<Stretch> pauses, long fromNs, long toNs) {
        long pausedNs = 0;
        for (Stretch pause : pauses) {
            pausedNs += pause.overlapNs(fromNs, toNs);
        }
        return pausedNs;
    }

    private static long slotOf(long timeNs) {
        return Math.floorDiv(timeNs, SLOT_NS);
    }

    public void write(WireWriter out) {
        out.part(
                VERSION,
                fields ->
                        heartbeat.write(fields.list(pauses, Stretch::write).longMap(longestWaits)));
    }

    public void restore(WireReader in) {
        in.restorePart(
                Machine.class,
                VERSION,
                version -> {
                    pauses.addAll(in.list(Stretch::read));
                    knownPauses = pauses.size();
                    longestWaits.putAll(in.longMap());
                    heartbeat.restore(in);
                });
    }
}
