package dev.pollwatch.query;

import dev.pollwatch.base.text.Human;
import java.util.Optional;

/** Says when {@code polls}, {@code samples} and {@code spans} are not whole. */
public final class NotableDetail {
    private NotableDetail() {}

    private record Segments(long notable, long total) {}

    /** Of the scope. */
    public static Optional<String> note(Database database) {
        Processes.create(database);
        return note(database, "processes");
    }

    /** Of some rows that each stand for {@code rows} segments. */
    static Optional<String> note(Database database, String rows) {
        Segments segments = database.one(
                Segments.class,
                "SELECT coalesce(sum(\"rows\") FILTER (detail = 'notable'), 0) AS notable, coalesce(sum(\"rows\"), 0) AS total FROM "
                        + rows);
        if (segments.notable() == 0) {
            return Optional.empty();
        }
        return Optional.of(Human.count(segments.notable())
                + " of "
                + Human.count(segments.total(), "segment")
                + " were read with --detail notable: for those, the tables polls, samples and spans"
                + " hold only the longest polls, delays and requests. Windows and findings are whole.");
    }
}
