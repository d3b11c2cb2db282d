package dev.pollwatch.query.report;

import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.diagnose.verdict.Incident;
import dev.pollwatch.query.Database;
import dev.pollwatch.store.table.FindingRow;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the tables hold on an incident beyond its assessment.
 *
 * @param activeSlots the slots of the {@link TimeAxis} in which it went on
 * @param examples the worst case on each of its worst hosts
 */
record IncidentDetails(List<Long> activeSlots, List<Example> examples) {
    private static final int MAX_EXAMPLES = 3;

    /** Its stack runs from the leaf to the root. */
    record Example(
            String host,
            long startNs,
            String worst,
            String message,
            List<String> stack,
            @Nullable String link) {}

    private record Stack(String stackId, List<String> frames) {}

    private record Active(
            String service,
            String host,
            String kind,
            @Nullable String subject,
            @Nullable Integer workerId,
            @Nullable String spawnLoc,
            @Nullable String cause,
            @Nullable String runtime,
            List<Long> slots) {
        List<String> problem() {
            return List.of(
                    service,
                    host,
                    kind,
                    subject != null ? subject : FindingRow.subjectThen(kind, workerId, spawnLoc, cause, runtime));
        }
    }

    /** The details of each of some incidents. */
    static List<IncidentDetails> read(
            Database database, List<Incident> incidents, TimeAxis axis, @Nullable ViewerLinks viewer) {
        Map<List<String>, Set<Long>> slots = activeSlots(database, axis);
        Map<String, List<String>> stacks = new HashMap<>();
        List<String> ids = incidents.stream()
                .flatMap(one -> worstPerHost(one, MAX_EXAMPLES))
                .map(one -> Objects.toString(one.suspect().stackId(), ""))
                .toList();
        database.forEach(
                Stack.class,
                stack -> stacks.put(stack.stackId(), stack.frames()),
                "FROM stacks WHERE stack_id IN (SELECT unnest(?))",
                ids);
        Function<Finding, Example> example = one -> new Example(
                one.process().host(),
                one.example().startNs(),
                one.kind().value(one.example().value()),
                one.message(),
                stacks.getOrDefault(one.suspect().stackId(), List.of()),
                viewer == null ? null : viewer.link(database, one));
        List<IncidentDetails> details = new ArrayList<>();
        for (Incident incident : incidents) {
            Set<Long> active = new TreeSet<>();
            incident.findings().forEach(one -> active.addAll(slots.getOrDefault(one.problem(), Set.of())));
            if (active.isEmpty() && incident.isAboutRequests()) {
                // It was found by replay, and has no rows.
                LongStream.rangeClosed(
                                Math.max(0, (incident.sinceNs() - axis.startNs()) / axis.stepNs()),
                                Math.min(axis.slots() - 1, (incident.untilNs() - axis.startNs()) / axis.stepNs()))
                        .forEach(active::add);
            }
            details.add(new IncidentDetails(
                    List.copyOf(active),
                    worstPerHost(incident, MAX_EXAMPLES).map(example).toList()));
        }
        return details;
    }

    static Stream<Finding> worstPerHost(Incident incident, int most) {
        Set<String> hosts = new HashSet<>();
        return incident.findings().stream().filter(one -> hosts.add(one.host())).limit(most);
    }

    private static Map<List<String>, Set<Long>> activeSlots(Database database, TimeAxis axis) {
        String sql = """
                SELECT service, host, kind, subject, worker_id, spawn_loc, cause, runtime,
                  list_distinct(flatten(list(range(greatest(0, %s), least(%s, %s + 1))))) AS slots
                FROM findings GROUP BY ALL""".formatted(axis.slotOf("start_ns"), axis.slots(), axis.slotOf("end_ns"));
        Map<List<String>, Set<Long>> slots = new HashMap<>();
        database.forEach(
                Active.class,
                one -> slots.computeIfAbsent(one.problem(), unseen -> new HashSet<>())
                        .addAll(one.slots),
                sql);
        return slots;
    }
}
