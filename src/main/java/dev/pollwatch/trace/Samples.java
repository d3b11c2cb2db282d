package dev.pollwatch.trace;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Stack samples in growing columns. Rows share their tags and thread names. */
public final class Samples implements TimedBlock<Samples> {
    private static final int VERSION = 1;

    public static final int NO_WORKER = -1;
    public static final int BYTES_PER_SAMPLE = 32;

    private long[] times;
    private int[] threads;
    private int[] workers;
    private boolean[] onCpu;
    private StackTag[] stacks;
    private @Nullable String[] threadNames;
    private int size;

    public Samples(int capacity) {
        times = new long[capacity];
        threads = new int[capacity];
        workers = new int[capacity];
        onCpu = new boolean[capacity];
        stacks = new StackTag[capacity];
        threadNames = new String[capacity];
    }

    public void add(long time, int thread, int worker, boolean cpu, StackTag stack, @Nullable String threadName) {
        if (size == times.length) {
            int capacity = Math.max(8, 2 * size);
            times = Arrays.copyOf(times, capacity);
            threads = Arrays.copyOf(threads, capacity);
            workers = Arrays.copyOf(workers, capacity);
            onCpu = Arrays.copyOf(onCpu, capacity);
            stacks = Arrays.copyOf(stacks, capacity);
            threadNames = Arrays.copyOf(threadNames, capacity);
        }
        times[size] = time;
        threads[size] = thread;
        workers[size] = worker;
        onCpu[size] = cpu;
        stacks[size] = stack;
        threadNames[size] = threadName;
        size++;
    }

    public void add(Samples source, int row) {
        add(
                source.times[row],
                source.threads[row],
                source.workers[row],
                source.onCpu[row],
                source.stacks[row],
                source.threadNames[row]);
    }

    /** How tables name the two sorts of sample. */
    public static String source(boolean onCpu) {
        return onCpu ? "cpu" : "sched";
    }

    public void clear() {
        size = 0;
    }

    public long time(int row) {
        return times[row];
    }

    public int thread(int row) {
        return threads[row];
    }

    /** The recorder's hint, until the sequencer has set the real worker. */
    public int worker(int row) {
        return workers[row];
    }

    public void setWorker(int row, int worker) {
        workers[row] = worker;
    }

    /** True for an on-CPU tick, and false for a context switch. */
    public boolean onCpu(int row) {
        return onCpu[row];
    }

    public StackTag stack(int row) {
        return stacks[row];
    }

    /** How many CPU samples have a stack of some sort. */
    public long countOnCpu(Predicate<StackTag> sort) {
        return IntStream.range(0, size())
                .filter(row -> onCpu(row) && sort.test(stack(row)))
                .count();
    }

    public @Nullable String threadName(int row) {
        return threadNames[row];
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public long[] times() {
        return times;
    }

    @Override
    public Samples gather(int[] rows, int from, int to) {
        Samples picked = new Samples(to - from);
        for (int i = from; i < to; i++) {
            picked.add(this, rows[i]);
        }
        return picked;
    }

    @Override
    public Samples copyRange(int from, int to) {
        return new Samples(to - from).append(this, from, to);
    }

    @Override
    public Samples concat(Samples other) {
        return new Samples(size + other.size).append(this, 0, size).append(other, 0, other.size);
    }

    public void write(WireWriter out) {
        out.part(VERSION, fields -> {
            fields.i64s(times, 0, size);
            if (size > 0) {
                fields.i32s(threads, size).i32s(workers, size).flags(Arrays.copyOf(onCpu, size));
                fields.dictionary(Arrays.asList(stacks).subList(0, size), StackTag::write);
                fields.dictionary(
                        Arrays.stream(threadNames, 0, size)
                                .map(Optional::ofNullable)
                                .toList(),
                        (name, to) -> to.optionalText(name.orElse(null)));
            }
        });
    }

    public static Samples read(WireReader in) {
        return in.part(Samples.class, VERSION, version -> {
            Samples samples = new Samples(0);
            samples.times = in.i64s();
            samples.size = samples.times.length;
            if (samples.size > 0) {
                samples.threads = in.i32s();
                samples.workers = in.i32s();
                samples.onCpu = in.flags();
                samples.stacks = in.dictionary(StackTag::read).toArray(new StackTag[0]);
                samples.threadNames = in.dictionary(from -> Optional.ofNullable(from.optionalText())).stream()
                        .map(name -> name.orElse(null))
                        .toArray(String[]::new);
            }
            return samples;
        });
    }

    private Samples append(Samples source, int from, int to) {
        for (int row = from; row < to; row++) {
            add(source, row);
        }
        return this;
    }
}
