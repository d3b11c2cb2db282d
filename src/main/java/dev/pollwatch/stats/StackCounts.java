package dev.pollwatch.stats;

import dev.pollwatch.trace.Samples;
import dev.pollwatch.trace.StackTag;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How often each stack was sampled in some polls, on the CPU and at context switches. */
public final class StackCounts {
    private static final int VERSION = 1;

    private final Map<StackTag, Long> onCpu = new HashMap<>();
    private final Map<StackTag, Long> switched = new HashMap<>();

    public long cpuSamples;

    void add(Samples samples, int row) {
        (samples.onCpu(row) ? onCpu : switched).merge(samples.stack(row), 1L, Long::sum);
        cpuSamples += samples.onCpu(row) ? 1 : 0;
    }

    public void addAll(StackCounts other) {
        other.onCpu.forEach((stack, count) -> onCpu.merge(stack, count, Long::sum));
        other.switched.forEach((stack, count) -> switched.merge(stack, count, Long::sum));
        cpuSamples += other.cpuSamples;
    }

    public boolean isEmpty() {
        return onCpu.isEmpty() && switched.isEmpty();
    }

    public boolean inBlockInPlace() {
        return Stream.concat(onCpu.keySet().stream(), switched.keySet().stream())
                .anyMatch(StackTag::inBlockInPlace);
    }

    /** The commonest stack of the preferred sort, or else of the other. */
    public @Nullable StackTag commonest(boolean preferOnCpu) {
        Map<StackTag, Long> counts =
                switched.isEmpty() || (preferOnCpu && !onCpu.isEmpty()) ? onCpu : switched;
        // Few samples in deep stacks all differ, and then the function is what they share.
        Map<String, Long> byFunction = new HashMap<>();
        counts.forEach((stack, count) -> byFunction.merge(stack.function(), count, Long::sum));
        // One sleep outweighs any number of preemptions on the way to it.
        return counts.entrySet().stream()
                .max(
                        Comparator.comparing(
                                        (Map.Entry<StackTag, Long> count) ->
                                                !preferOnCpu && count.getKey().blocks())
                                .thenComparing(Map.Entry::getValue)
                                .thenComparing(
                                        count ->
                                                byFunction.getOrDefault(
                                                        count.getKey().function(), 0L))
                                .thenComparing(count -> count.getKey().id()))
                .map(Map.Entry::getKey)
                .orElse(null);
    }

    void write(WireWriter out) {
        out.part(
                VERSION,
                fields -> {
                    fields.i64(cpuSamples);
                    for (Map<StackTag, Long> counts : List.of(onCpu, switched)) {
                        fields.list(
                                counts.entrySet(),
                                (count, to) -> {
                                    count.getKey().write(to);
                                    to.i64(count.getValue());
                                });
                    }
                });
    }

    static StackCounts read(WireReader in) {
        return in.part(
                StackCounts.class,
                VERSION,
                version -> {
                    StackCounts stacks = new StackCounts();
                    stacks.cpuSamples = in.i64();
                    for (Map<StackTag, Long> counts : List.of(stacks.onCpu, stacks.switched)) {
                        in.each(() -> counts.put(StackTag.read(in), in.i64()));
                    }
                    return stacks;
                });
    }
}
