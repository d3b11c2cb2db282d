package dev.pollwatch.evidence;

import dev.pollwatch.segment.Ending;
import dev.pollwatch.stats.Example;
import dev.pollwatch.stats.Routes;
import dev.pollwatch.stats.StackCounts;
import dev.pollwatch.stats.Stretch;
import dev.pollwatch.timeline.PollFlags;
import dev.pollwatch.timeline.PollRows;
import dev.pollwatch.timeline.Round;
import dev.pollwatch.timeline.SampleRows;
import dev.pollwatch.trace.EventBlock;
import dev.pollwatch.trace.Samples;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Finds the tasks that are polled again and again with no real wait in between.
 *
 * <p>This looks at every poll, so it follows tasks in a small table by the low bits of their ids. A
 * task that takes much of a worker keeps its slot, and only then are its wakes examined.
 */
public final class SpinTracker {
    private static final int VERSION = 1;
    private static final int SLOTS = 256;
    private static final long NO_TASK = -1;

    /** A spinning task waits no longer than this behind other polls, or for a CPU. */
    private static final long MAX_GAP_NS = 20_000_000;

    /** In a gap this short the worker only went round its own loop. */
    private static final long TURNAROUND_NS = 10_000;

    /** Longer polls are work that has been cut up, which is what yielding is for. */
    private static final long MAX_MEAN_POLL_NS = 1_000_000;

    private static final int LEAST_POLLS = 64;
    private static final long PART_NS = 1_000_000_000;

    /** A prime, so that it does not keep step with tasks that take turns. */
    private static final int EXAMINE_EVERY = 13;

    private final Run[] slots = new Run[SLOTS];
    private final List<Spin> spins = new ArrayList<>();

    /** One task's latest polls. */
    private static final class Run {
        long task = NO_TASK;
        long startNs;
        long endNs;
        long heldNs;
        int polls;
        int worker;

        /** Null until it has enough polls to be worth examining. */
        @Nullable Candidate candidate;

        boolean takesMuch() {
            return heldNs * 4 >= endNs - startNs && heldNs <= MAX_MEAN_POLL_NS * polls;
        }
    }

    private static final class Candidate {
        int origin;
        long offsetNs;
        int examined;
        int immediate;
        long loopStartNs;
        long loopHeldNs;
        StackCounts stacks = new StackCounts();
        @Nullable String route;
    }

    public SpinTracker() {
        Arrays.setAll(slots, slot -> new Run());
    }

    public void follow(EventBlock events, PollRows polls, SampleRows samples, Routes routes) {
        int earlierSpins = spins.size();
        for (int row = 0; row < polls.size(); row++) {
            long task = polls.tasks[row];
            long startNs = polls.starts[row];
            Run run = slotOf(task);
            long gapNs = startNs - run.endNs;
            if (run.task != task || gapNs > MAX_GAP_NS) {
                if (run.candidate != null && gapNs <= MAX_GAP_NS) {
                    continue;
                }
                restart(run, task, startNs);
            } else if (run.polls >= LEAST_POLLS && run.polls % EXAMINE_EVERY == 0) {
                examine(run, events, polls, row, routes);
            }
            long fromNs = gapNs < TURNAROUND_NS && run.polls > 0 ? run.endNs : startNs;
            run.endNs = polls.ends[row];
            run.heldNs += run.endNs - fromNs;
            run.polls++;
            run.worker = polls.workers[row];
        }
        addSamples(samples, spins.subList(earlierSpins, spins.size()));
    }

    /** Ends a report, and returns the spinning that has been completed since the last, in order. */
    public List<Spin> take(Round round) {
        for (Run run : slots) {
            if (round.ending().atLeast(Ending.FLUSH) || run.endNs + MAX_GAP_NS < round.untilNs()) {
                restart(run, NO_TASK, 0);
            }
        }
        List<Spin> taken =
                spins.stream()
                        .sorted(Comparator.comparingLong(spin -> spin.time().toNs()))
                        .toList();
        spins.clear();
        return taken;
    }

    private Run slotOf(long task) {
        return slots[(int) task & (SLOTS - 1)];
    }

    private void examine(Run run, EventBlock events, PollRows polls, int row, Routes routes) {
        long startNs = polls.starts[row];
        if (!run.takesMuch() || run.task == 0) {
            restart(run, run.task, startNs);
            return;
        }
        Candidate candidate = run.candidate;
        if (candidate == null) {
            candidate = new Candidate();
            candidate.loopStartNs = run.startNs;
            run.candidate = candidate;
        }
        candidate.origin = polls.origins[row];
        candidate.offsetNs = polls.offsets[row];
        if (candidate.route == null) {
            candidate.route = routes.during(run.task, startNs, polls.ends[row]);
        }
        candidate.examined++;
        candidate.immediate += cameStraightBack(run, events, polls, row) ? 1 : 0;
        if (run.endNs - run.startNs >= PART_NS) {
            boolean goesOn = complete(run, candidate);
            run.candidate = goesOn ? candidate : null;
            run.startNs = startNs;
            run.heldNs = 0;
            run.polls = 0;
        }
    }

    /**
     * A task that yields is woken by its worker's hidden task, as it would be by I/O or a timer,
     * but before that worker parks or polls anything else.
     */
    private boolean cameStraightBack(Run run, EventBlock events, PollRows polls, int row) {
        int flags = polls.flags[row];
        long waker = polls.wakers[row];
        if (PollFlags.has(flags, PollFlags.HAS_WAKER)) {
            if (waker == run.task) {
                return true;
            } else if (waker == 0
                    || slotOf(waker).task == waker
                    || PollFlags.wasWokenDuringPoll(flags)) {
                return false;
            }
        }
        long readyNs = PollFlags.hasDelay(flags) ? polls.readies[row] : polls.starts[row];
        for (int next = events.countBefore(run.endNs);
                next < events.size() && events.times[next] < readyNs;
                next++) {
            long head = events.heads[next];
            int kind = EventBlock.kind(head);
            if ((kind == EventBlock.PARK || kind == EventBlock.POLL_START)
                    && EventBlock.worker(head) == run.worker) {
                return false;
            }
        }
        return true;
    }

    private void restart(Run run, long task, long startNs) {
        if (run.candidate != null) {
            complete(run, run.candidate);
            run.candidate = null;
        }
        run.task = task;
        run.startNs = startNs;
        run.endNs = startNs;
        run.heldNs = 0;
        run.polls = 0;
    }

    /**
     * Returns whether the run so far was spinning. Two loops on one worker wait for each other half
     * the time.
     */
    private boolean complete(Run run, Candidate candidate) {
        if (candidate.examined == 0
                || candidate.immediate * 3 < candidate.examined
                || !run.takesMuch()) {
            return false;
        }
        boolean first = candidate.loopHeldNs == 0;
        candidate.loopHeldNs += run.heldNs;
        Example loop =
                new Example(
                        run.endNs - candidate.loopStartNs,
                        candidate.loopStartNs + candidate.offsetNs,
                        run.endNs + candidate.offsetNs,
                        run.worker,
                        run.task,
                        candidate.origin,
                        candidate.offsetNs);
        spins.add(
                new Spin(
                        new Stretch(run.startNs, run.endNs),
                        loop,
                        first,
                        run.polls,
                        run.heldNs,
                        candidate.loopHeldNs,
                        candidate.stacks,
                        candidate.route));
        candidate.stacks = new StackCounts();
        candidate.examined = 0;
        candidate.immediate = 0;
        return true;
    }

    private void addSamples(SampleRows rows, List<Spin> completed) {
        Samples samples = rows.samples();
        for (int row = 0; row < rows.size(); row++) {
            StackCounts stacks =
                    rows.inPoll(row)
                            ? stacksOf(rows.task(row), samples.time(row), completed)
                            : null;
            if (stacks != null) {
                stacks.add(samples.stack(row), samples.onCpu(row), 0);
            }
        }
    }

    private @Nullable StackCounts stacksOf(long task, long timeNs, List<Spin> completed) {
        Run run = slotOf(task);
        if (run.task == task && run.candidate != null && timeNs >= run.startNs) {
            return run.candidate.stacks;
        }
        for (Spin spin : completed) {
            if (Objects.equals(spin.loop().task(), task)
                    && spin.time().overlapNs(timeNs, timeNs + 1) > 0) {
                return spin.stacks();
            }
        }
        return null;
    }

    public void write(WireWriter out) {
        List<Run> runs = Arrays.stream(slots).filter(run -> run.task != NO_TASK).toList();
        out.part(VERSION, fields -> fields.list(runs, SpinTracker::writeRun));
    }

    private static void writeRun(Run run, WireWriter out) {
        out.i64(run.task)
                .i64(run.startNs)
                .i64(run.endNs)
                .i64(run.heldNs)
                .i32(run.polls)
                .i32(run.worker);
        out.optional(
                run.candidate,
                (candidate, to) -> {
                    to.i32(candidate.origin)
                            .i64(candidate.offsetNs)
                            .i32(candidate.examined)
                            .i32(candidate.immediate);
                    to.i64(candidate.loopStartNs)
                            .i64(candidate.loopHeldNs)
                            .optionalText(candidate.route);
                    candidate.stacks.write(to);
                });
    }

    public void restore(WireReader in) {
        in.restorePart(SpinTracker.class, VERSION, version -> in.each(() -> restoreRun(in)));
    }

    private void restoreRun(WireReader in) {
        long task = in.i64();
        Run run = slotOf(task);
        run.task = task;
        run.startNs = in.i64();
        run.endNs = in.i64();
        run.heldNs = in.i64();
        run.polls = in.i32();
        run.worker = in.i32();
        run.candidate = in.optional(SpinTracker::readCandidate);
    }

    private static Candidate readCandidate(WireReader in) {
        Candidate candidate = new Candidate();
        candidate.origin = in.i32();
        candidate.offsetNs = in.i64();
        candidate.examined = in.i32();
        candidate.immediate = in.i32();
        candidate.loopStartNs = in.i64();
        candidate.loopHeldNs = in.i64();
        candidate.route = in.optionalText();
        candidate.stacks = StackCounts.read(in);
        return candidate;
    }
}
