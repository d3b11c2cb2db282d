package dev.pollwatch.diagnose.verdict;

import dev.pollwatch.base.text.Human;
import dev.pollwatch.ingest.segment.Scope;
import java.util.List;

/**
 * What a verdict is about, so that a clean one claims no more.
 *
 * @param unmatched the parts of the scope that have no data, such as {@code --host web4}
 * @param lacksRows whether files of its tables could not be read
 * @param tooShort whether there are too few windows for a trend
 */
record Examined(Scope scope, List<String> unmatched, boolean lacksRows, long requests, boolean tooShort) {
    boolean hasRequests() {
        return requests > 0;
    }

    boolean lacksItsRoutes() {
        return !scope.routes().isEmpty() && !hasRequests();
    }

    /** Such as {@code no warning for /cart in 300 polls of shop on web-1}. */
    String noWarning(Coverage coverage) {
        return "no warning"
                + names(" for ", scope.routes(), "route")
                + " in "
                + (coverage.counts().polls() == 0
                        ? Human.count(requests, "request")
                        : Human.count(coverage.counts().polls(), "poll"))
                + coverage.where()
                + names(" of ", scope.services(), "service")
                + (scope.hasFrom() ? " from " + Human.time(coverage.firstFrom(scope.fromNs())) : "")
                + (scope.hasTo() ? " until " + Human.time(scope.toNs()) : "")
                + names("; nothing matches ", unmatched, "name");
    }

    String notExamined() {
        return tooShort
                ? "; the blocking pool and slowdowns were not examined"
                : "; the blocking pool was not examined";
    }

    private static String names(String lead, List<String> names, String noun) {
        return names.isEmpty() ? "" : lead + Human.andMore(names.get(0), names.size(), noun);
    }
}
