package dev.pollwatch.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.base.config.Detail;
import dev.pollwatch.base.config.HoldLimits;
import dev.pollwatch.base.config.Settings;
import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.rebuild.requests.Span;
import dev.pollwatch.store.table.Row;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.summary.Cause;
import dev.pollwatch.support.LocalRun;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Tag;
import net.jqwik.api.constraints.IntRange;

/** However a random program is cut into segments, its {@code wait_edges} are those of the {@link WaitModel}. */
@Tag("slow")
class RandomWaitsTest {
    private static final HoldLimits NEVER_FORCED = new HoldLimits(Long.MAX_VALUE / 2, Long.MAX_VALUE / 2);

    @Property(tries = 200, seed = "1")
    void aSmallProgramHasExactlyTheModelsEdges(
            @ForAll long seed, @ForAll @IntRange(min = 1, max = 6) int requests, @ForAll boolean restoring)
            throws IOException {
        Random random = new Random(seed);
        RandomProgram program = new RandomProgram(random, requests);

        LocalRun run = read(new Recording(program.timeline, random).parts, restoring, Detail.ALL);

        assertThat(edgesOf(run, "wait_ns")).isEqualTo(new WaitModel(program).edges);
        assertStepsAddUp(run);
    }

    @Example
    void aLongOneDiffersOnlyByWhatItCallsInferredOrUnknownAndThatIsLittle() throws IOException {
        long allNs = 0;
        long unsureNs = 0;
        int longestChain = 0;
        for (int seed = 0; seed < 40; seed++) {
            Random random = new Random(seed);
            RandomProgram program = new RandomProgram(random, 200);
            WaitModel model = new WaitModel(program);
            LocalRun run = read(new Recording(program.timeline, random).parts, seed % 2 == 0, Detail.ALL);
            Map<Cause, Map<Cause, Long>> found = edgesOf(run, "wait_ns");
            Map<Cause, Map<Cause, Long>> inferred = edgesOf(run, "inferred_ns");

            assertThat(found).containsOnlyKeys(model.edges.keySet());
            assertStepsAddUp(run);
            for (Cause waiter : found.keySet()) {
                Map<Cause, Long> right = model.edges.get(waiter);
                assertThat(sum(found.get(waiter))).isEqualTo(sum(right));
                allNs += sum(right);
                for (Cause cause : found.get(waiter).keySet()) {
                    long ns = found.get(waiter).get(cause);
                    long sureNs = cause.kind() == Cause.Kind.UNKNOWN
                            ? 0
                            : ns - inferred.get(waiter).get(cause);
                    assertThat(sureNs)
                            .as("seed %d: %s for %s", seed, waiter, cause)
                            .isLessThanOrEqualTo(right.getOrDefault(cause, 0L));
                    unsureNs += ns - sureNs;
                }
            }
            longestChain = Math.max(longestChain, model.longestChain);
        }

        assertThat(unsureNs).isPositive().isLessThan(allNs / 10);
        assertThat(longestChain).isGreaterThan(10);
    }

    @Property(tries = 60, seed = "2")
    void afterALostSegmentNeitherAFailoverNorTheDetailChangesTheEdges(@ForAll long seed) throws IOException {
        Random random = new Random(seed);
        List<Recording.Part> parts =
                new ArrayList<>(new Recording(new RandomProgram(random, 80).timeline, random).parts);
        if (parts.size() > 1) {
            parts.remove(random.nextInt(parts.size()));
        }

        LocalRun kept = read(parts, false, Detail.ALL);
        LocalRun restored = read(parts, true, Detail.NOTABLE);

        for (String measure : List.of("waits", "wait_ns", "inferred_ns")) {
            assertThat(edgesOf(restored, measure)).isEqualTo(edgesOf(kept, measure));
        }
    }

    /** A step's edges add up to its waiting outside its children. */
    private static void assertStepsAddUp(LocalRun run) {
        Map<List<Object>, Long> waitingNs = new HashMap<>();
        Map<Long, Span> byId = run.spans.stream().collect(Collectors.toMap(Span::id, span -> span));
        for (Span span : run.spans) {
            waitingNs.merge(stepOf(span), span.waitingNs(), Long::sum);
            if (byId.containsKey(span.parentId())) {
                waitingNs.merge(stepOf(byId.get(span.parentId())), -span.waitingNs(), Long::sum);
            }
        }
        edgesOf(run, "wait_ns").forEach((waiter, causes) -> {
            if (waiter.route() != null) {
                waitingNs.merge(Arrays.asList(waiter.route(), waiter.step()), -sum(causes), Long::sum);
            }
        });
        assertThat(waitingNs)
                .allSatisfy((step, leftNs) -> assertThat(leftNs).as("%s", step).isZero());
    }

    private static List<Object> stepOf(Span span) {
        return Arrays.asList(span.route(), span.parentId() == 0 ? null : span.name());
    }

    private static Map<Cause, Map<Cause, Long>> edgesOf(LocalRun run, String measure) {
        Map<Cause, Map<Cause, Long>> edges = new HashMap<>();
        for (Row row : run.windows) {
            if (row.table() == Table.WAIT_EDGES) {
                edges.computeIfAbsent(place(Cause.Kind.TASK, row, ""), unseen -> new HashMap<>())
                        .merge(
                                place(Cause.Kind.of((String) row.get("by_kind")), row, "by_"),
                                row.number(measure),
                                Long::sum);
            }
        }
        return edges;
    }

    private static Cause place(Cause.Kind kind, Row row, String prefix) {
        return new Cause(kind, (String) row.get(prefix + "spawn_loc"), (String) row.get(prefix + "route"), (String)
                row.get(prefix + "step"));
    }

    private static long sum(Map<Cause, Long> causes) {
        return causes.values().stream().mapToLong(Long::longValue).sum();
    }

    private static LocalRun read(List<Recording.Part> parts, boolean restoring, Detail detail) throws IOException {
        Settings settings = new Settings(Settings.DEFAULT.windowNs(), detail, Thresholds.DEFAULT, Map.of());
        try (Scratch scratch = new Scratch()) {
            for (Recording.Part part : parts) {
                part.writeTo(scratch.folder(), false);
            }
            return (restoring ? new RestoringRun(settings, NEVER_FORCED) : new LocalRun(settings, NEVER_FORCED))
                    .read(scratch.folder());
        }
    }
}
