package dev.pollwatch.query.profile;

import dev.pollwatch.query.Database;
import dev.pollwatch.query.NotableDetail;
import dev.pollwatch.query.Sql;
import dev.pollwatch.table.Table;
import dev.pollwatch.text.Human;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Samples counted per stack and spawn location. */
public record Profile(Source source, List<Stack> stacks) {

    /** What made the recorder take a sample. */
    public enum Source {
        CPU,
        SCHED;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** Frames run from the leaf to the root. */
    public record Stack(List<String> frames, @Nullable String spawnLoc, long samples) {}

    /** Which samples to take. No locations stands for all. */
    public record Selection(
            Source source,
            List<String> spawnLocs,
            boolean inPollOnly,
            @Nullable Long leastPollNs) {}

    /**
     * The frames for a row that is joined to {@code stacks}. While {@code watch} runs, a stack may
     * be committed a moment after its samples.
     */
    public static final String FRAMES = "coalesce(frames, ['[unknown stack]'])";

    private record Count(long samples) {}

    /** Reads a profile, and tells {@code notes} of samples that it cannot hold. */
    public static Profile read(Database database, Selection selection, Consumer<String> notes) {
        List<String> conditions = new ArrayList<>();
        conditions.add("source = " + Sql.literal(selection.source().toString()));
        if (!selection.spawnLocs().isEmpty()) {
            conditions.add(Sql.in("spawn_loc", selection.spawnLocs()));
        }
        String counts;
        if (selection.leastPollNs() == null) {
            // The windows are whole at any detail, and far smaller than the samples.
            database.attach(Table.STACK_WINDOWS, Table.STACKS);
            conditions.add(selection.inPollOnly() ? "in_poll" : "true");
            counts = "sum(samples) AS samples FROM raw_stack_windows";
        } else {
            database.attach(Table.SAMPLES, Table.STACKS, Table.SEGMENTS);
            NotableDetail.note(database).ifPresent(notes);
            noteUnknownDurations(database, conditions, notes);
            conditions.add("poll_duration_ns >= " + selection.leastPollNs());
            counts = "count(*) AS samples FROM samples";
        }
        String sql =
                """
                SELECT %s AS frames, spawn_loc, samples
                FROM (SELECT stack_id, spawn_loc, %s WHERE %s GROUP BY ALL)
                LEFT JOIN stacks USING (stack_id)
                ORDER BY stack_id, spawn_loc"""
                        .formatted(FRAMES, counts, Sql.all(conditions));
        return new Profile(selection.source(), database.list(Stack.class, sql));
    }

    private static void noteUnknownDurations(
            Database database, List<String> conditions, Consumer<String> notes) {
        String sql =
                "SELECT count(*) AS samples FROM samples WHERE poll_start_ns IS NOT NULL AND poll_duration_ns IS NULL AND "
                        + Sql.all(conditions);
        long unknown = database.one(Count.class, sql).samples();
        if (unknown > 0) {
            notes.accept(
                    "Left out "
                            + Human.count(unknown, "sample")
                            + " in polls whose duration is not known.");
        }
    }

    public long samples() {
        return stacks.stream().mapToLong(Stack::samples).sum();
    }
}
