package dev.pollwatch.query.report;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.pollwatch.query.Database;
import dev.pollwatch.store.output.LeftOut;
import java.util.List;

/** A part of the page with one more key, for the files that it had to do without. */
public record PartialAnswer(@JsonUnwrapped Object answer, List<LeftOut> leftOut) {
    /** A list has no place for a key, and only ever stands beside a part that has. */
    public static Object of(Object answer, Database database) {
        List<LeftOut> leftOut = database.leftOut();
        return leftOut.isEmpty() || answer instanceof List ? answer : new PartialAnswer(answer, leftOut);
    }
}
