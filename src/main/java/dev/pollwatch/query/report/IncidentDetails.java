package dev.pollwatch.query.report;

import dev.pollwatch.diagnose.verdict.Findings;
import dev.pollwatch.diagnose.verdict.Incident;
import dev.pollwatch.query.Database;
import dev.pollwatch.store.table.Row;
import dev.pollwatch.store.table.Table;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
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

    /** The details of each of some incidents. */
    static List<IncidentDetails> read(
            Database database,
            List<Incident> incidents,
            TimeAxis axis,
            @Nullable ViewerLinks viewer) {
        Map<List<String>, Set<Long>> slots = activeSlots(database, axis);
        Map<String, List<String>> stacks = new HashMap<>();
        database.forEach(
                Stack.class,
                stack -> stacks.put(stack.stackId(), stack.frames()),
                "FROM stacks WHERE stack_id IN (SELECT unnest(?))",
                incidents.stream()
                        .flatMap(IncidentDetails::worstPerHost)
                        .map(row -> Objects.toString(row.get("stack_id"), ""))
                        .toList());
        Function<Row, Example> example =
                row ->
                        new Example(
                                row.text("host"),
                                row.number("example_start_ns"),
                                Findings.kind(row).value(row.number("worst")),
                                row.text("message"),
                                stacks.getOrDefault((String) row.get("stack_id"), List.of()),
                                viewer == null ? null : viewer.link(database, row));
        return incidents.stream()
                .map(
                        incident ->
                                new IncidentDetails(
                                        incident.findings().stream()
                                                .flatMap(
                                                        row ->
                                                                slots
                                                                        .getOrDefault(
                                                                                Findings.identity(
                                                                                        row),
                                                                                Set.of())
                                                                        .stream())
                                                .distinct()
                                                .sorted()
                                                .toList(),
                                        worstPerHost(incident).map(example).toList()))
                .toList();
    }

    private static Stream<Row> worstPerHost(Incident incident) {
        Set<String> hosts = new HashSet<>();
        return incident.findings().stream()
                .filter(row -> hosts.add(row.text("host")))
                .limit(MAX_EXAMPLES);
    }

    private static Map<List<String>, Set<Long>> activeSlots(Database database, TimeAxis axis) {
        Map<List<String>, Set<Long>> slots = new HashMap<>();
        StoredRows.forEach(
                database,
                Table.FINDINGS,
                """
                SELECT %s, list_distinct(flatten(list(range(greatest(0, %s), least(%s, %s + 1))))) AS slots
                FROM findings GROUP BY ALL"""
                        .formatted(
                                StoredRows.FINDING_KEY,
                                axis.slotOf("start_ns"),
                                axis.slots(),
                                axis.slotOf("end_ns")),
                (row, columns) -> {
                    Set<Long> active =
                            slots.computeIfAbsent(
                                    Findings.identity(row), unseen -> new HashSet<>());
                    ((List<?>) Objects.requireNonNull(columns.get("slots")))
                            .forEach(slot -> active.add((Long) slot));
                });
        return slots;
    }
}
