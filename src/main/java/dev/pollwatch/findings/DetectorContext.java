package dev.pollwatch.findings;

import dev.pollwatch.config.Rules;
import dev.pollwatch.config.Threshold;
import dev.pollwatch.config.Thresholds;
import dev.pollwatch.stats.Example;
import dev.pollwatch.stats.Occurrences;
import dev.pollwatch.stats.Subject;
import dev.pollwatch.stats.Window;
import dev.pollwatch.timeline.ProcessView;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What every detector needs at hand to raise a finding about one process. */
record DetectorContext(
        Rules rules,
        ProcessView view,
        Coverage coverage,
        RecentSegments segments,
        Consumer<Finding> out) {

    Thresholds thresholds() {
        return rules.thresholds(view.process().service());
    }

    /** Whether some cases are enough in number, and as a share of all that could have been. */
    boolean isCommon(Occurrences cases, long among, Threshold share) {
        return cases.count() >= thresholds().whole(Threshold.LEAST_COUNT)
                && cases.count() >= thresholds().get(share) * among;
    }

    /** Raises a finding that has no stack and no harm. The values fill its kind's message. */
    void raise(
            Kind kind,
            Finding.Severity severity,
            Window window,
            Subject subject,
            @Nullable String location,
            Occurrences cases,
            Map<String, ?> values) {
        int worker = cases.worst().worker();
        String runtime =
                subject.type() == Subject.Type.RUNTIME || worker == Example.NO_WORKER
                        ? subject.name()
                        : ProcessView.nameOrNull(view.runtimeOf(worker));
        String name =
                subject.type() == Subject.Type.WORKER
                        ? String.valueOf(subject.worker())
                        : Objects.toString(subject.name(), "");
        if (!thresholds().ignores(location)) {
            out.accept(
                    new Finding(
                            view.process(),
                            kind,
                            severity,
                            window.startNs(),
                            name,
                            null,
                            runtime,
                            location,
                            cases,
                            null,
                            null,
                            segments.holding(cases.worst()),
                            kind.message(values)));
        }
    }

    static String tasksFrom(@Nullable String location) {
        return location == null ? "an unknown location" : location;
    }

    static String runtimeCalled(@Nullable String runtime) {
        return runtime == null ? "the runtime" : "runtime " + runtime;
    }
}
