package dev.pollwatch.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.base.config.Detail;
import dev.pollwatch.base.config.HoldLimits;
import dev.pollwatch.base.config.Settings;
import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.model.SpanEvent.Step;
import dev.pollwatch.rebuild.requests.Span;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.summary.Role;
import dev.pollwatch.support.LocalRun;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Tag;
import net.jqwik.api.constraints.IntRange;

/** However spans and polls are cut into segments, the stages give the rows of the {@link SpanModel}. */
@Tag("slow")
class RandomSpansTest {
    private static final HoldLimits NEVER_FORCED = new HoldLimits(Long.MAX_VALUE / 2, Long.MAX_VALUE / 2);
    private static final HoldLimits OFTEN_FORCED = new HoldLimits(1_000_000_000L, 2_000);
    private static final int WORKERS = 2;
    private static final int TASKS = 4;
    private static final int SPAN_IDS = 7;

    @Property(tries = 300, seed = "1")
    void anyCutGivesTheModelsRows(
            @ForAll long seed, @ForAll @IntRange(min = 1, max = 800) int events, @ForAll boolean restoring)
            throws IOException {
        assertMatchesModel(seed, events, restoring);
    }

    @Example
    void theTimelinesHaveEveryRoleAndSpansThatAreHeldOpen() throws IOException {
        List<SpanModel.Row> rows = new ArrayList<>();
        for (int seed = 0; seed < 10; seed++) {
            rows.addAll(assertMatchesModel(seed, 800, false));
        }

        assertThat(rows).extracting(SpanModel.Row::role).contains(Role.values());
        assertThat(rows).anyMatch(row -> row.closedNs() > row.startNs() + row.elapsedNs());
    }

    @Property(tries = 2, seed = "2")
    void soDoTimelinesOfManyBlocks(@ForAll long seed) throws IOException {
        assertMatchesModel(seed, 30_000, true);
    }

    @Property(tries = 150, seed = "3")
    void lostSegmentsAndAForcedFrontierLeavePartsThatAddUpAndStateThatRestores(
            @ForAll long seed, @ForAll @IntRange(min = 1, max = 800) int events, @ForAll Detail detail)
            throws IOException {
        Random random = new Random(seed);
        List<Recording.Part> parts = new ArrayList<>(new Recording(timeline(random, events), random).parts);
        if (parts.size() > 1) {
            parts.remove(random.nextInt(parts.size()));
        }
        Settings settings = new Settings(Settings.DEFAULT.windowNs(), detail, Thresholds.DEFAULT, Map.of());

        LocalRun kept = read(new LocalRun(settings, OFTEN_FORCED), parts);
        LocalRun restored = read(new RestoringRun(settings, OFTEN_FORCED), parts);

        assertThat(rowsOf(restored)).isEqualTo(rowsOf(kept));
        assertThat(openRequestsOf(restored)).isEqualTo(openRequestsOf(kept));
        assertThat(restored.spans)
                .filteredOn(Span::startProven)
                .hasSameSizeAs(kept.spans.stream().filter(Span::startProven).toList());
        assertThat(kept.spans).extracting(Span::id).doesNotHaveDuplicates();
        assertThat(kept.spans)
                .allMatch(span -> (span.runningNs() | span.delayNs() | span.waitingNs() | span.unknownNs()) >= 0);
    }

    private static List<SpanModel.Row> assertMatchesModel(long seed, int events, boolean restoring) throws IOException {
        Random random = new Random(seed);
        List<Event> timeline = timeline(random, events);
        LocalRun run = read(
                restoring
                        ? new RestoringRun(Settings.DEFAULT, NEVER_FORCED)
                        : new LocalRun(Settings.DEFAULT, NEVER_FORCED),
                new Recording(timeline, random).parts);

        List<SpanModel.Row> rows = sorted(new SpanModel(timeline, run.polls).rows());
        assertThat(rowsOf(run)).containsExactlyElementsOf(rows);
        return rows;
    }

    private static LocalRun read(LocalRun run, List<Recording.Part> parts) throws IOException {
        try (Scratch scratch = new Scratch()) {
            for (Recording.Part part : parts) {
                part.writeTo(scratch.folder(), false);
            }
            return run.read(scratch.folder());
        }
    }

    private static List<SpanModel.Row> rowsOf(LocalRun run) {
        return sorted(run.spans.stream()
                .map(span -> new SpanModel.Row(
                        span.startWallNs() - span.offsetNs(),
                        span.elapsedNs(),
                        span.closedWallNs() - span.offsetNs(),
                        span.role(),
                        span.name(),
                        span.parentName(),
                        span.requestName(),
                        span.route(),
                        span.taskId(),
                        new SpanModel.Parts(span.runningNs(), span.delayNs(), span.waitingNs(), span.startDelayNs()),
                        span.activeNs()))
                .toList());
    }

    private static List<String> openRequestsOf(LocalRun run) {
        return run.windows.stream()
                .filter(row -> row.table() == Table.OPEN_REQUESTS)
                .map(row -> Stream.of("window_start_ns", "route", "step", "requests", "oldest_start_ns")
                        .map(row::get)
                        .toList()
                        .toString())
                .sorted()
                .toList();
    }

    private static List<SpanModel.Row> sorted(List<SpanModel.Row> rows) {
        return rows.stream()
                .sorted(Comparator.comparingLong(SpanModel.Row::startNs).thenComparing(SpanModel.Row::toString))
                .toList();
    }

    /**
     * Polls, some of which lose their end or their task, tasks that come and go, and span events in no sensible order.
     */
    private static List<Event> timeline(Random random, int events) {
        List<Event> timeline = new ArrayList<>();
        long[] polled = new long[WORKERS];
        List<Long> alive =
                new ArrayList<>(LongStream.rangeClosed(1, TASKS).boxed().toList());
        long nowNs = RandomTimeline.START_NS;
        int longestStepNs = events > 10_000 ? 200_000 : 200_000_000;
        while (timeline.size() < events) {
            nowNs += 10 + random.nextInt(random.nextBoolean() ? 1000 : longestStepNs);
            int worker = random.nextInt(WORKERS);
            int other = 1 - worker;
            long task = alive.get(random.nextInt(TASKS));
            int choice = random.nextInt(10);
            if (choice < 5) {
                long owner = random.nextInt(4) > 0 ? polled[worker] : task;
                timeline.add(new Event(nowNs, worker, owner, spanEvent(random, nowNs)));
            } else if (choice < 7) {
                timeline.add(new Event(nowNs, Event.Kind.WAKE, worker, worker, task, 0, false, null));
            } else if (polled[worker] != 0 && random.nextInt(10) > 0) {
                boolean last = random.nextInt(4) == 0;
                if (last) {
                    timeline.add(
                            new Event(nowNs, Event.Kind.TERMINATE, worker, worker, polled[worker], 0, false, null));
                }
                timeline.add(new Event(nowNs + 2, Event.Kind.END, worker, worker, 0, 0, false, null));
                if (last) {
                    long successor = TASKS + timeline.size();
                    alive.set(alive.indexOf(polled[worker]), successor);
                    timeline.add(new Event(nowNs + 4, Event.Kind.SPAWN, other, other, successor, 0, true, null));
                }
                polled[worker] = 0;
            } else {
                timeline.add(new Event(
                        nowNs,
                        Event.Kind.START,
                        worker,
                        worker,
                        task,
                        0,
                        false,
                        random.nextInt(5) == 0 ? (Long) random.nextLong(longestStepNs) : null));
                polled[worker] = task;
                if (polled[other] == task) {
                    timeline.add(new Event(nowNs + 5, Event.Kind.END, other, other, 0, 0, false, null));
                    polled[other] = 0;
                }
            }
        }
        return timeline;
    }

    private static SpanEvent spanEvent(Random random, long nowNs) {
        Step step = List.of(
                        Step.ENTER, Step.ENTER, Step.ENTER, Step.EXIT, Step.EXIT, Step.CLOSE, Step.CLOSE, Step.SINGLE)
                .get(random.nextInt(8));
        String route = step == Step.SINGLE || random.nextInt(4) == 0 ? "/r" + random.nextInt(3) : null;
        long parent = random.nextInt(4) == 0 ? 1 + random.nextInt(SPAN_IDS) : 0;
        // Any longer, and a single event could begin behind the frontier.
        long elapsedNs = random.nextLong(Math.min(nowNs - RandomTimeline.START_NS, 900_000_000));
        long id = 1 + random.nextInt(SPAN_IDS);
        // One plain span lasts, so that there are loops.
        boolean lasts = id == 6 && step == Step.CLOSE && random.nextInt(8) > 0;
        return new SpanEvent(lasts ? Step.EXIT : step, id, parent, route, elapsedNs);
    }
}
