package dev.pollwatch.timeline;

import dev.pollwatch.trace.EventBlock;
import dev.pollwatch.trace.Samples;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;

/** One worker's share of a round: its starts, ends, parks, unparks and samples. */
public record WorkerWork(
        Round round,
        int worker,
        String service,
        boolean hasLocalQueue,
        EventBlock events,
        Samples samples,
        QueueDepths globalQueue) {

    public long key() {
        return round.timeline() << EventBlock.WORKER_BITS | worker;
    }

    public void recycle() {
        events.recycle();
    }

    public void write(WireWriter out) {
        round.write(out);
        events.write(out.i32(worker).text(service).flag(hasLocalQueue));
        samples.write(out);
        globalQueue.write(out);
    }

    public static WorkerWork read(WireReader in) {
        return new WorkerWork(
                Round.read(in),
                in.i32(),
                in.text(),
                in.flag(),
                EventBlock.read(in),
                Samples.read(in),
                QueueDepths.read(in));
    }
}
