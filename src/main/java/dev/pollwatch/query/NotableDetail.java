package dev.pollwatch.query;

import dev.pollwatch.base.text.Human;
import java.util.Optional;

/** Says when {@code polls}, {@code samples} and {@code spans} are not whole. */
public final class NotableDetail {
    private NotableDetail() {}

    private record Segments(long notable, long total) {}

    /** Needs {@code segments} attached. */
    public static Optional<String> note(Database database) {
        Segments segments = database.one(
                Segments.class,
                "SELECT count(*) FILTER (detail = 'notable') AS notable, count(*) AS total FROM segments");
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
