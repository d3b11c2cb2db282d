package dev.pollwatch.diagnose.requests;

import dev.pollwatch.summary.Ladder;
import java.util.Collection;

/** The requests to one route that ended in some stretch of wall time, on the ladder of one {@link Symptom}. */
final class Period {
    /** The start of the earliest window in which one of them began. */
    long startNs = Long.MAX_VALUE;

    long endNs = Long.MIN_VALUE;

    /** How many periods with requests it is the sum of. */
    long windows;

    final Ladder requests = new Ladder();
    Breakdown breakdown = new Breakdown();

    static Period sum(Collection<Period> all) {
        Period sum = new Period();
        all.forEach(sum::add);
        return sum;
    }

    Period add(Period other) {
        startNs = Math.min(startNs, other.startNs);
        endNs = Math.max(endNs, other.endNs);
        windows += other.windows;
        requests.add(other.requests);
        breakdown.add(other.breakdown);
        return this;
    }

    boolean isEmpty() {
        return requests.count() == 0;
    }
}
