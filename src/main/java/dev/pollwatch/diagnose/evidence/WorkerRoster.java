package dev.pollwatch.diagnose.evidence;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.rebuild.pass.WorkerActivity;
import dev.pollwatch.rebuild.polls.ProcessView;
import dev.pollwatch.rebuild.polls.Round;
import dev.pollwatch.summary.Stretch;
import dev.pollwatch.summary.Window;
import java.util.Comparator;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * Which workers a process has when. Without {@code tokio_unstable} dial9 numbers threads, so a
 * worker that {@code block_in_place} passes to another thread gets a new id, and the old one is
 * never heard of again. Their number stays the same, so each new id ends the one that fell silent
 * nearest to its start.
 */
public final class WorkerRoster {
    private static final int VERSION = 1;

    /**
     * The ids of the first second are the original ones, and a second without an event is silence.
     */
    private static final long SECOND_NS = 1_000_000_000;

    private static final long NEVER = Long.MIN_VALUE;
    private static final long STILL = Long.MAX_VALUE;

    private final Map<Integer, Life> lives = new TreeMap<>();
    private long beganWallNs = NEVER;

    /** In wall time. */
    private static final class Life {
        long fromNs;
        long lastNs;
        long untilNs = STILL;
        boolean parked;

        /** Whether it is new, and the id that it replaced has not been looked for yet. */
        boolean replacesOne;
    }

    public void update(Map<Integer, WorkerActivity> workers, Round round, ProcessView view) {
        if (view.hasLocalQueues()) {
            return;
        }
        lives.keySet().retainAll(view.runtimes().keySet());
        long offsetNs = round.offsetNs();
        if (beganWallNs == NEVER) {
            workers.values().stream()
                    .filter(worker -> worker.firstNs != WorkerActivity.NEVER)
                    .mapToLong(worker -> worker.firstNs)
                    .min()
                    .ifPresent(firstNs -> beganWallNs = firstNs + offsetNs);
        }
        workers.forEach(
                (id, worker) -> {
                    if (worker.lastNs != WorkerActivity.NEVER) {
                        see(id, worker, offsetNs);
                    }
                });
    }

    /** For how much of the observed part of a closed window each worker was one. */
    public Map<Integer, Long> observedNs(
            Window window, long observedNs, ProcessView view, long nowWallNs) {
        Map<Integer, Long> observed = new TreeMap<>();
        if (view.hasLocalQueues()) {
            view.runtimes().keySet().forEach(worker -> observed.put(worker, observedNs));
            return observed;
        }
        lives.keySet().stream()
                .filter(id -> lifeOf(id).replacesOne && lifeOf(id).fromNs < window.endNs())
                .sorted(Comparator.comparingLong(id -> lifeOf(id).fromNs))
                .toList()
                .forEach(id -> endPredecessorOf(id, view, nowWallNs));
        lives.forEach(
                (id, life) -> {
                    long lifeNs =
                            new Stretch(life.fromNs, life.untilNs)
                                    .overlapNs(window.startNs(), window.endNs());
                    if (lifeNs > 0) {
                        observed.put(id, Math.min(lifeNs, observedNs));
                    }
                });
        lives.values().removeIf(life -> life.untilNs <= window.startNs());
        return observed;
    }

    /**
     * Whether an id was still a worker's at the end of a window that {@link #observedNs} has it in.
     */
    public boolean lastsThrough(int worker, Window window) {
        Life life = lives.get(worker);
        return life == null || life.untilNs >= window.endNs();
    }

    private Life lifeOf(int id) {
        return Objects.requireNonNull(lives.get(id));
    }

    private void see(int id, WorkerActivity worker, long offsetNs) {
        Life life = lives.get(id);
        if (life == null || life.untilNs != STILL) {
            if (worker.endsUnpolled && worker.firstNs == worker.lastNs) {
                // A displaced thread still ends the poll that it was in.
                return;
            }
            life = new Life();
            life.replacesOne = worker.firstNs + offsetNs > beganWallNs + SECOND_NS;
            life.fromNs = life.replacesOne ? worker.firstNs + offsetNs : NEVER;
            lives.put(id, life);
        }
        life.lastNs = worker.lastNs + offsetNs;
        life.parked = worker.endsParked;
    }

    private void endPredecessorOf(int id, ProcessView view, long nowWallNs) {
        Life successor = lifeOf(id);
        successor.replacesOne = false;
        lives.entrySet().stream()
                .filter(other -> view.runtimeOf(other.getKey()).equals(view.runtimeOf(id)))
                .map(Map.Entry::getValue)
                .filter(life -> life.untilNs == STILL && life.fromNs < successor.fromNs)
                .filter(
                        life ->
                                life.lastNs <= successor.fromNs
                                        || (!life.parked && life.lastNs < nowWallNs - SECOND_NS))
                .min(Comparator.comparingLong(life -> Math.abs(life.lastNs - successor.fromNs)))
                .ifPresent(life -> life.untilNs = successor.fromNs);
    }

    public void write(WireWriter out) {
        out.part(
                VERSION,
                fields ->
                        fields.i64(beganWallNs)
                                .list(
                                        lives.entrySet(),
                                        (entry, to) -> {
                                            Life life = entry.getValue();
                                            to.i32(entry.getKey())
                                                    .i64(life.fromNs)
                                                    .i64(life.lastNs)
                                                    .i64(life.untilNs);
                                            to.flag(life.parked).flag(life.replacesOne);
                                        }));
    }

    public void restore(WireReader in) {
        in.restorePart(
                WorkerRoster.class,
                VERSION,
                version -> {
                    beganWallNs = in.i64();
                    in.each(() -> restoreLife(in));
                });
    }

    private void restoreLife(WireReader in) {
        Life life = new Life();
        lives.put(in.i32(), life);
        life.fromNs = in.i64();
        life.lastNs = in.i64();
        life.untilNs = in.i64();
        life.parked = in.flag();
        life.replacesOne = in.flag();
    }
}
