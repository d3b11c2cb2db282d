package dev.pollwatch.diagnose.requests;

import dev.pollwatch.diagnose.rule.Suspect;
import dev.pollwatch.summary.Part;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.LongBinaryOperator;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Where the time of some requests to one route went: to which steps, parts and functions. */
final class Breakdown {
    private static final int MAX_STEPS = 32;
    private static final int MAX_FUNCTIONS = 4;
    private static final List<Part> PARTS = List.of(Part.values());
    private static final Name REQUEST = new Name("", null);

    private static final Comparator<Name> BY_NAME =
            Comparator.comparing(Name::name).thenComparing(name -> Objects.toString(name.parent, ""));

    private final Map<Name, Step> steps = new TreeMap<>(BY_NAME);
    private final Map<String, Sampled> functions = new TreeMap<>();

    /** The sampled time on the CPU, in any function. */
    long cpuNs;

    /** The most that a worker was busy in one window. */
    long busiestPercent;

    /** A step's parent is another step's name, or empty for the request. The request itself has none. */
    record Name(String name, @Nullable String parent) {}

    record Sampled(Suspect code, long cpuNs) {}

    /** The spans of one name and parent. Their times are in the order of {@link Part}. */
    record Step(long calls, long failures, long[] partsNs) {
        static final Step NONE = new Step(0, 0, new long[Part.values().length]);

        long ns(Part part) {
            return partsNs[PARTS.indexOf(part)];
        }

        long elapsedNs() {
            return Arrays.stream(partsNs).sum();
        }

        private Step with(Step other, LongBinaryOperator by) {
            long[] parts = new long[partsNs.length];
            Arrays.setAll(parts, i -> by.applyAsLong(partsNs[i], other.partsNs[i]));
            return new Step(by.applyAsLong(calls, other.calls), by.applyAsLong(failures, other.failures), parts);
        }
    }

    void addRequests(Step requests) {
        add(REQUEST, requests);
    }

    void add(Name name, Step step) {
        steps.merge(name, step, (a, b) -> a.with(b, Long::sum));
    }

    void add(Sampled sampled) {
        functions.merge(
                Objects.requireNonNull(sampled.code.function()),
                sampled,
                (a, b) -> new Sampled((a.cpuNs >= b.cpuNs ? a : b).code, a.cpuNs + b.cpuNs));
    }

    /** Keeps the steps and functions that took longest. */
    Breakdown add(Breakdown other) {
        other.steps.forEach(this::add);
        other.functions.values().forEach(this::add);
        cpuNs += other.cpuNs;
        busiestPercent = Math.max(busiestPercent, other.busiestPercent);
        trim(steps, MAX_STEPS, Step::elapsedNs);
        trim(functions, MAX_FUNCTIONS, Sampled::cpuNs);
        return this;
    }

    /** Halves its weight in later sums. */
    void fade() {
        if (requests().calls > 100) {
            steps.replaceAll((name, step) -> step.with(step, (value, same) -> value / 2));
            functions.replaceAll((name, one) -> new Sampled(one.code, one.cpuNs / 2));
            cpuNs /= 2;
        }
    }

    Step requests() {
        return step(REQUEST);
    }

    Step step(Name name) {
        return steps.getOrDefault(name, Step.NONE);
    }

    Collection<Sampled> functions() {
        return functions.values();
    }

    long cpuNsIn(@Nullable String function) {
        Sampled sampled = function == null ? null : functions.get(function);
        return sampled == null ? 0 : sampled.cpuNs;
    }

    double perRequest(double sum) {
        return sum / (double) Math.max(1, requests().calls);
    }

    /** From the request inwards, each time the child that weighs most, for as long as that weighs enough. */
    List<Name> path(ToDoubleFunction<Name> weight, double least) {
        List<Name> path = new ArrayList<>();
        for (Optional<Name> next = Optional.of(REQUEST); next.isPresent(); ) {
            Name parent = next.get();
            path.add(parent);
            next = steps.keySet().stream()
                    .filter(child -> parent.name.equals(child.parent) && !path.contains(child))
                    .max(Comparator.comparingDouble(weight))
                    .filter(child -> weight.applyAsDouble(child) >= least);
        }
        return path.subList(1, path.size());
    }

    private static <K, V> void trim(Map<K, V> all, int most, ToLongFunction<V> weight) {
        while (all.size() > most) {
            all.remove(all.entrySet().stream()
                    .filter(one -> !REQUEST.equals(one.getKey()))
                    .min(Comparator.comparingLong(one -> weight.applyAsLong(one.getValue())))
                    .orElseThrow()
                    .getKey());
        }
    }
}
