package dev.pollwatch.timeline;

import dev.pollwatch.trace.EventBlock;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;

/** Follows one worker from park to unpark and back, and tells a listener about each stretch. */
public final class WorkerPeriods {
    private static final int VERSION = 1;

    /** A shorter park is the scheduler's ordinary business, whatever is queued. */
    private static final long IDLE_FROM_NS = 1_000_000;

    private static final long NEVER = Long.MIN_VALUE;

    private long parkedNs = NEVER;
    private long unparkedNs = NEVER;
    private long unparkedCpuNs;
    private int unparkedThread;

    /** What a worker did. */
    public interface Listener {
        /** A start, a park or an unpark, as {@link EventBlock} numbers them. */
        void event(int kind, long timeNs, int localQueue);

        /** From an unpark to a park on the same thread. */
        void active(long fromNs, long toNs, long cpuNs);

        /** An unpark that read the kernel's wait. The park is at the unpark if it was not seen. */
        void kernelWait(long parkedNs, long unparkedNs, long waitNs);

        /** A park of over 1 ms that ended with tasks in the runtime's global queue. */
        void idleWithWork(long fromNs, long toNs, long queued);
    }

    public void follow(WorkerEvents own, Listener listener) {
        EventBlock events = own.all().events();
        for (int i = own.firstRow(); i != RoundEvents.END; i = own.all().next(i)) {
            long head = events.heads[i];
            int kind = EventBlock.kind(head);
            if (kind == EventBlock.POLL_END) {
                continue;
            }
            listener.event(kind, events.times[i], EventBlock.localQueue(head));
            if (kind == EventBlock.PARK) {
                park(events.times[i], EventBlock.reference(head), events.ids[i], listener);
            } else if (kind == EventBlock.UNPARK) {
                unpark(events.times[i], events.values[i], own.globalQueue(), listener);
                unparkedThread = EventBlock.reference(head);
                unparkedCpuNs = events.ids[i];
            }
        }
        if (own.round().breaks()) {
            parkedNs = NEVER;
            unparkedNs = NEVER;
        }
    }

    private void park(long timeNs, int thread, long cpuNs, Listener listener) {
        // CPU time is a thread's own total. Old traces name no thread, but a falling total tells.
        boolean comparable =
                thread == unparkedThread
                        && unparkedCpuNs != EventBlock.ABSENT
                        && cpuNs >= unparkedCpuNs;
        if (unparkedNs != NEVER && timeNs >= unparkedNs && comparable) {
            listener.active(unparkedNs, timeNs, cpuNs - unparkedCpuNs);
        }
        unparkedNs = NEVER;
        parkedNs = timeNs;
    }

    private void unpark(long timeNs, long waitNs, QueueDepths queue, Listener listener) {
        long sinceNs = parkedNs == NEVER ? timeNs : Math.min(parkedNs, timeNs);
        if (waitNs != EventBlock.ABSENT) {
            listener.kernelWait(sinceNs, timeNs, waitNs);
        }
        long queued = timeNs - sinceNs > IDLE_FROM_NS ? queue.at(timeNs) : 0;
        if (queued > 0) {
            listener.idleWithWork(sinceNs, timeNs, queued);
        }
        parkedNs = NEVER;
        unparkedNs = timeNs;
    }

    public void write(WireWriter out) {
        out.part(
                VERSION,
                fields ->
                        fields.i64(parkedNs)
                                .i64(unparkedNs)
                                .i64(unparkedCpuNs)
                                .i32(unparkedThread));
    }

    public void restore(WireReader in) {
        in.restorePart(
                WorkerPeriods.class,
                VERSION,
                version -> {
                    parkedNs = in.i64();
                    unparkedNs = in.i64();
                    unparkedCpuNs = in.i64();
                    unparkedThread = in.i32();
                });
    }
}
