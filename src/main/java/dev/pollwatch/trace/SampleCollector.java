package dev.pollwatch.trace;

import com.carrotsearch.hppc.IntArrayList;
import com.carrotsearch.hppc.LongArrayList;
import java.util.List;

/** Gathers a trace's stack samples, from any number of schemas. */
final class SampleCollector {
    private static final int NOT_A_WORKER_FROM = 254;
    private static final int NOT_A_WORKER_TO = 255;
    private static final int COLUMNS = 5;

    private final Scan scan;
    private final LongArrayList times = new LongArrayList();
    private final IntArrayList fields = new IntArrayList();

    SampleCollector(Scan scan) {
        this.scan = scan;
    }

    EventCollector collector(EventReader reader) {
        return new OfSchema(
                reader.stack("callchain"),
                reader.integer("tid"),
                reader.integer("worker_id"),
                reader.integer("source"),
                reader.text("thread_name"),
                this);
    }

    /** Returns the samples in order of time, given the tags of the stacks by number. */
    Samples finish(List<StackTag> tags) {
        Samples samples = new Samples(times.size());
        int[] order = new TimeOrder().of(times.buffer, times.size());
        for (int i = 0; i < times.size(); i++) {
            int at = order[i] * COLUMNS;
            int name = fields.get(at + 4);
            samples.add(
                    times.get(order[i]),
                    fields.get(at),
                    fields.get(at + 1),
                    fields.get(at + 2) == 1,
                    tags.get(fields.get(at + 3)),
                    name == Names.NONE ? null : scan.names.texts.get(name));
        }
        return samples;
    }

    private void add(OfSchema sample, long timeNs) {
        int stack = scan.stacks.numberOf(sample.stack);
        if (stack == Stacks.EMPTY) {
            scan.facts.emptyStacks++;
            return;
        }
        scan.budget.charge(4L * Samples.BYTES_PER_SAMPLE);
        int threadName = scan.names.of(sample.threadName);
        long hint = sample.worker.valueOr(NOT_A_WORKER_TO);
        boolean onWorker = hint >>> EventBlock.WORKER_BITS == 0 && hint != NOT_A_WORKER_FROM && hint != NOT_A_WORKER_TO;
        times.add(timeNs);
        fields.add((int) sample.thread.value(), onWorker ? (int) hint : Samples.NO_WORKER);
        fields.add(sample.source.value() == 0 ? 1 : 0, stack);
        fields.add(threadName);
    }

    private record OfSchema(
            Field stack, Field thread, Field worker, Field source, Field threadName, SampleCollector all)
            implements EventCollector {
        @Override
        public boolean collect(long timeNs) {
            boolean usable = stack.isSet() && all.scan.takes(timeNs);
            if (usable) {
                all.add(this, timeNs);
            }
            return usable;
        }

        @Override
        public Category category() {
            return Category.RUNTIME;
        }
    }
}
