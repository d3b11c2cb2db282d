package dev.pollwatch.diagnose.verdict;

import dev.pollwatch.base.text.Secrets;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.diagnose.rule.NearMiss;
import dev.pollwatch.summary.Role;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Rows of {@code span_windows}, added up per route, step and slot of time. A slot is a power of two of nanoseconds, and
 * holds the windows that start in it. Slots double when there are too many, so the result does not depend on the order
 * of the rows.
 */
public final class Requests {
    /** How many requests and steps of different names are held, over all routes. */
    public static final int MAX_SERIES = 4_000;

    /** Enough for each window of an hour to have its own. */
    private static final int MAX_SLOTS = 512;

    private static final int LEAST_SLOTS = 5;
    private static final int MAX_SUMS = 200_000;
    private static final int VERSION = 2;
    private static final Comparator<RouteId> BY_NAME = Comparator.comparing(RouteId::service)
            .thenComparing(RouteId::route)
            .thenComparing(id -> Objects.toString(id.method, ""));

    private final Map<RouteId, Map<SpanTree.Name, SpanSeries>> routes = new TreeMap<>(BY_NAME);
    private final Map<RouteId, RouteOutcomes> outcomes = new TreeMap<>(BY_NAME);
    private final Map<String, Long> blockingTasksByService = new TreeMap<>();

    /** The service, route and name of each step in which a dump shows a task awaiting another. */
    private final Set<List<String>> joiningSteps = new HashSet<>();

    private Set<Long> slots = new HashSet<>();
    private int slotBits;
    private int series;
    private long droppedSpans;

    record RouteId(String service, String route, @Nullable String method) {
        static RouteId of(Sums.Series series) {
            return new RouteId(
                    series.service(),
                    Objects.requireNonNullElse(series.route(), series.requestName()),
                    series.method());
        }
    }

    /** How many slots there may be for some number of series. */
    public static long maxSlots(long series) {
        return Math.min(MAX_SLOTS, MAX_SUMS / Math.max(1, Math.min(MAX_SERIES, series)));
    }

    void add(Sums sums) {
        if (sums instanceof Sums.Series of
                && !of.role().equals(Role.REQUEST.toString())
                && !of.role().equals(Role.STEP.toString())) {
            return;
        } else if (sums instanceof Sums.Open open) {
            outcomesOf(new RouteId(open.service(), open.route(), open.method())).add(open);
        } else if (sums instanceof Sums.Spans spans) {
            addSpans(spans);
        } else if (sums instanceof Sums.Latencies latencies) {
            seriesOf(latencies).ifPresent(one -> one.addLatencies(latencies.elapsedHistogram()));
        } else if (sums instanceof Sums.Polls polls && polls.spawnLoc() == null) {
            // Tasks of the blocking pool terminate without a spawn or a poll.
            blockingTasksByService.merge(polls.service(), polls.terminations(), Long::sum);
        } else if (sums instanceof Sums.Awaits step
                && step.awaits().contains("JoinHandle")
                && joiningSteps.size() < MAX_SERIES) {
            joiningSteps.add(List.of(step.service(), String.valueOf(step.route()), String.valueOf(step.step())));
        }
    }

    private void addSpans(Sums.Spans spans) {
        SpanSeries one = seriesOf(spans).orElse(null);
        if (one == null) {
            droppedSpans += spans.spans();
        } else if (spans.spans() > 0) {
            long slot = spans.windowStartNs() >> slotBits;
            one.add(slot, SpanSums.of(spans));
            one.maxNs = Math.max(one.maxNs, Objects.requireNonNullElse(spans.maxElapsedNs(), 0L));
            slots.add(slot);
            coarsen();
            if (spans.parentName() == null) {
                outcomesOf(RouteId.of(spans)).add(spans);
            }
        }
    }

    /** Empty if it is new, and there is no room. */
    private Optional<SpanSeries> seriesOf(Sums.Series of) {
        RouteId route = RouteId.of(of);
        SpanTree.Name name = new SpanTree.Name(of.name(), of.parentName());
        SpanSeries one = routes.getOrDefault(route, Map.of()).get(name);
        if (one == null && series < MAX_SERIES) {
            one = new SpanSeries();
            put(route, name, one);
        }
        return Optional.ofNullable(one);
    }

    /** Routes that only have requests in flight get as many places as the others. */
    private RouteOutcomes outcomesOf(RouteId route) {
        if (outcomes.size() < MAX_SERIES || routes.containsKey(route)) {
            outcomes.putIfAbsent(route, new RouteOutcomes());
        }
        return outcomes.getOrDefault(route, new RouteOutcomes());
    }

    private void put(RouteId route, SpanTree.Name name, SpanSeries one) {
        routes.computeIfAbsent(route, unseen -> new TreeMap<>(Comparator.comparing(SpanTree.Name::toString)))
                .compute(name, (same, known) -> {
                    series += known == null ? 1 : 0;
                    return known == null ? one : SpanSeries.merged(List.of(known, one));
                });
        slots.addAll(one.slots.keySet());
    }

    private void coarsen() {
        int before = slotBits;
        while (slots.size() > maxSlots(series)) {
            slots = slots.stream().map(slot -> slot >> 1).collect(Collectors.toCollection(HashSet::new));
            slotBits++;
        }
        if (slotBits > before) {
            routes.values().forEach(all -> all.values().forEach(one -> one.coarsen(slotBits - before)));
        }
    }

    /** Whether there are requests, but too few windows to tell a change from noise. */
    boolean isTooShort() {
        return series > 0 && slots.size() < LEAST_SLOTS;
    }

    /** Spans that are in no route, since there were too many series. */
    long droppedSpans() {
        return droppedSpans;
    }

    /** Busiest first. Rates are over the service's windows, as far as segments cover them. */
    List<Route> routes(Coverage coverage) {
        Map<String, SpanSums> services = new HashMap<>();
        forEach((id, tree) -> services.merge(id.service(), tree.series().total(), SpanSums::add));
        Map<RouteId, Route> byId = new TreeMap<>(BY_NAME);
        forEach((id, tree) -> {
            SpanSums service = Objects.requireNonNull(services.get(id.service()));
            SpanSums requests = tree.series().total();
            double perSecond = 1e9 * requests.spans / coverage.coveredNs(service.startNs, service.endNs);
            byId.put(
                    id,
                    route(
                            id,
                            requests.spans,
                            perSecond,
                            tree.series().latency(),
                            tree.steps(1, requests, outcomesOf(id).open).toList()));
        });
        outcomes.forEach((id, its) -> {
            if (its.open > 0) {
                byId.putIfAbsent(id, route(id, 0, 0, Route.Latency.UNKNOWN, List.of()));
            }
        });
        List<Route> all = new ArrayList<>(byId.values());
        all.sort(Comparator.comparingLong(route -> -route.requests() - route.openRequests()));
        return all;
    }

    private Route route(RouteId id, long requests, double perSecond, Route.Latency latency, List<Route.Step> steps) {
        RouteOutcomes its = outcomes.getOrDefault(id, new RouteOutcomes());
        return new Route(
                id.service,
                id.route,
                id.method,
                requests,
                Math.round(perSecond * 1e3) / 1e3,
                its.withStatus == 0 ? null : its.failures,
                its.withStatus,
                its.open,
                its.open == 0 ? null : its.oldestOpenNs,
                its.openStep(),
                latency,
                steps);
    }

    /** Worst first, by the time that they added to requests. */
    List<Change> changes(Consumer<NearMiss> nearMisses) {
        List<Change> all = new ArrayList<>();
        forEach((id, tree) -> ChangeDetector.find(id, tree, step -> suspect(id, step), nearMisses)
                .ifPresent(all::add));
        all.sort(Comparator.comparingLong(change -> -change.addedNs()));
        return all;
    }

    /**
     * A {@code JoinHandle} looks the same for any task. It is taken for the blocking pool's if that ran about as many
     * tasks as the step has spans.
     */
    private @Nullable String suspect(RouteId route, SpanTree step) {
        if (!joiningSteps.contains(List.of(route.service(), route.route(), step.name()))) {
            return null;
        }
        return 2 * blockingTasksByService.getOrDefault(route.service(), 0L)
                        >= step.series().total().spans
                ? "the blocking pool"
                : "a task that it awaits";
    }

    private void forEach(BiConsumer<RouteId, SpanTree> action) {
        routes.forEach((id, all) -> {
            SpanTree tree = SpanTree.of(all);
            if (tree != null && !tree.series().slots.isEmpty()) {
                action.accept(id, tree);
            }
        });
    }

    void write(WireWriter out) {
        out.part(VERSION, to -> {
            to.i32(slotBits)
                    .i64(droppedSpans)
                    .countMap(blockingTasksByService)
                    .list(joiningSteps, (step, item) -> item.texts(step))
                    .count(series);
            routes.forEach((id, all) ->
                    all.forEach((name, one) -> to.value(id).value(name).value(one)));
            to.list(outcomes.entrySet(), (one, item) -> item.value(one.getKey()).value(one.getValue()));
        });
    }

    void restore(WireReader in) {
        in.restorePart(Requests.class, VERSION, version -> {
            slotBits = in.i32();
            droppedSpans = in.i64();
            blockingTasksByService.putAll(in.countMap());
            joiningSteps.addAll(
                    in.list(from -> from.texts().stream().map(Secrets::scrub).toList()));
            in.each(() -> put(
                    new RouteId(in.text(), Secrets.scrub(in.text()), version == 1 ? null : in.optionalText()),
                    in.value(SpanTree.Name.class),
                    in.value(SpanSeries.class)));
            if (version >= 2) {
                in.each(() -> outcomes.put(in.value(RouteId.class), in.value(RouteOutcomes.class)));
            }
        });
    }
}
