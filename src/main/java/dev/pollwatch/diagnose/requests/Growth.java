package dev.pollwatch.diagnose.requests;

import dev.pollwatch.diagnose.rule.Suspect;
import dev.pollwatch.summary.Part;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Where the time that a route's mean request has gained went. */
record Growth(Breakdown before, Breakdown after) {
    private static final double MORE_CALLS = 1.5;

    /** One cold request can make the usual mean the longer one. Then all of the time counts as gained. */
    static Growth between(Breakdown before, Breakdown after) {
        Growth growth = new Growth(before, after);
        return growth.riseNs() > 0 ? growth : new Growth(new Breakdown(), after);
    }

    Part part() {
        return Collections.max(List.of(Part.values()), Comparator.comparingDouble(this::riseNs));
    }

    /** Among the steps that explain half of the rise, the outermost that has more calls, or else the deepest. */
    Breakdown.@Nullable Name step() {
        List<Breakdown.Name> path =
                after.path(name -> rise(one -> one.step(name).elapsedNs()), riseNs() / 2);
        return path.stream()
                .filter(name -> timesTheCalls(name) >= MORE_CALLS)
                .findFirst()
                .orElse(path.isEmpty() ? null : path.get(path.size() - 1));
    }

    /** Of its {@link #step}, or 0 if each call grew by more than their number did. */
    double timesTheCalls() {
        Breakdown.Name step = step();
        return step == null ? 0 : timesTheCalls(step);
    }

    double callsBefore(Breakdown.Name step) {
        return before.perRequest((double) before.step(step).calls());
    }

    double callsAfter(Breakdown.Name step) {
        return after.perRequest((double) after.step(step).calls());
    }

    /** How much of the added running time was sampled on the CPU. */
    double sampledShare() {
        return rise(one -> one.cpuNs) / Math.max(1, riseNs(Part.RUNNING));
    }

    double busiestShare() {
        return (double) after.busiestPercent / 100;
    }

    /** The one whose samples grew most, if that is a third of what all did. */
    Suspect function() {
        ToDoubleFunction<Suspect> riseNs = code -> rise(one -> one.cpuNsIn(code.function()));
        return after.functions().stream()
                .map(Breakdown.Sampled::code)
                .max(Comparator.comparingDouble(riseNs))
                .filter(code -> 3 * riseNs.applyAsDouble(code) >= rise(one -> one.cpuNs))
                .orElse(Suspect.NONE);
    }

    private double timesTheCalls(Breakdown.Name step) {
        double calls = callsAfter(step) / callsBefore(step);
        double time = after.perRequest((double) after.step(step).elapsedNs())
                / before.perRequest((double) before.step(step).elapsedNs());
        return Double.isFinite(calls) && calls * calls >= time ? calls : 0;
    }

    private double riseNs() {
        return rise(one -> one.requests().elapsedNs());
    }

    private double riseNs(Part part) {
        return rise(one -> one.requests().ns(part));
    }

    private double rise(ToLongFunction<Breakdown> sum) {
        return after.perRequest((double) sum.applyAsLong(after)) - before.perRequest((double) sum.applyAsLong(before));
    }
}
