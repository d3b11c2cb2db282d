package dev.pollwatch.query.report;

import dev.pollwatch.query.Database;
import dev.pollwatch.query.Resources;
import dev.pollwatch.text.Human;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The incidents that did the most harm, as {@code incidents.sql} groups and ranks them. */
record Incidents(List<Incident> ranked, long total, long troubledHosts) {
    private static final int MAX_INCIDENTS = 50;

    private record Counts(long total, long troubledHosts) {}

    private record Group(
            long incident,
            String service,
            String kind,
            String severity,
            @Nullable String cause,
            @Nullable String spawnLoc,
            @Nullable String runtime,
            boolean stuck,
            boolean frozen,
            long longestStallNs,
            List<String> functions,
            List<String> hosts,
            long hostCount,
            long startNs,
            long endNs,
            long occurrences,
            long worst,
            String unit,
            @Nullable Long workerLostNs,
            @Nullable Long othersWaitedNs,
            @Nullable Long runtimeStalledNs) {}

    private record Slot(long slot) {}

    static Incidents read(Database database, TimeAxis axis, @Nullable ViewerLinks viewer) {
        database.execute(Resources.text(Incidents.class, "incidents.sql"));
        List<Incident> ranked = new ArrayList<>();
        for (Group group :
                database.list(
                        Group.class,
                        "FROM incidents WHERE rank <= ? ORDER BY rank",
                        MAX_INCIDENTS)) {
            ranked.add(
                    new Incident(
                            title(group),
                            group.kind(),
                            group.severity(),
                            group.frozen(),
                            group.longestStallNs(),
                            group.service(),
                            group.spawnLoc(),
                            group.runtime(),
                            group.functions(),
                            group.hosts(),
                            group.hostCount(),
                            group.startNs(),
                            group.endNs(),
                            figures(group),
                            activeSlots(database, axis, group),
                            examples(database, group, viewer)));
        }
        Counts counts =
                database.one(
                        Counts.class,
                        """
                        SELECT count(DISTINCT incident) AS total, count(DISTINCT host)
                          FILTER (severity_level > 1 AND kind <> 'incomplete_data') AS troubled_hosts
                        FROM cases""");
        return new Incidents(ranked, counts.total(), counts.troubledHosts());
    }

    private static String title(Group group) {
        return switch (group.kind()) {
            case "long_poll" -> pollTitle(group);
            case "scheduling_delay" -> "Ready tasks waited for a worker";
            case "queue_depth" -> "Deep global queue";
            case "idle_with_work" -> "Workers slept beside queued work";
            case "worker_imbalance" -> "Uneven load on workers";
            case "kernel_wait" -> "Workers waited for a CPU";
            case "cpu_contention" -> "Workers were starved of CPU";
            case "task_leak" -> "Task leak";
            case "incomplete_data" -> "Incomplete data";
            default -> group.kind();
        };
    }

    private static String pollTitle(Group group) {
        if (group.stuck()) {
            return group.frozen() ? "Frozen runtime" : "Stuck worker";
        }
        return switch (String.valueOf(group.cause())) {
            case "cpu" -> "Long polls on CPU";
            case "off_cpu" -> "Long polls off CPU";
            default -> "Long polls";
        };
    }

    private static List<Incident.Figure> figures(Group group) {
        List<Incident.Figure> figures = new ArrayList<>();
        figures.add(new Incident.Figure("worst", Wording.value(group.worst(), group.unit())));
        figures.add(new Incident.Figure("occurrences", Human.count(group.occurrences())));
        if (group.workerLostNs() != null) {
            figures.add(
                    new Incident.Figure(
                            "runtime stalled", Wording.duration(group.runtimeStalledNs())));
            figures.add(
                    new Incident.Figure("others waited", Wording.duration(group.othersWaitedNs())));
            figures.add(
                    new Incident.Figure(
                            "worker time lost", Wording.duration(group.workerLostNs())));
        }
        return figures;
    }

    private static List<Long> activeSlots(Database database, TimeAxis axis, Group group) {
        String sql =
                """
                SELECT DISTINCT unnest(range(greatest(0, %s), least(?, %s + 1))) AS slot
                FROM cases WHERE incident = ? ORDER BY slot"""
                        .formatted(axis.slotOf("start_ns"), axis.slotOf("end_ns"));
        return database.list(Slot.class, sql, axis.slots(), group.incident()).stream()
                .map(Slot::slot)
                .toList();
    }

    private static List<Incident.Example> examples(
            Database database, Group group, @Nullable ViewerLinks viewer) {
        String sql = "FROM examples WHERE incident = ? ORDER BY place";
        List<Incident.Example> examples = new ArrayList<>();
        for (Case found : database.list(Case.class, sql, group.incident())) {
            examples.add(
                    new Incident.Example(
                            found.host(),
                            found.exampleStartNs(),
                            Wording.value(found.worst(), found.unit()),
                            found.message(),
                            found.frames(),
                            viewer == null ? null : viewer.link(database, found)));
        }
        return examples;
    }
}
