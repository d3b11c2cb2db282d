package dev.pollwatch.diagnose;

import dev.pollwatch.base.text.Human;
import dev.pollwatch.diagnose.Finding.Harm;
import dev.pollwatch.diagnose.Finding.Severity;
import dev.pollwatch.rebuild.polls.ProcessView;
import dev.pollwatch.summary.Example;
import dev.pollwatch.summary.Occurrences;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A finding on its way out. What is not set follows from its worst example. */
final class FindingBuilder {
    private final DetectorContext context;
    private final Kind kind;
    private final Severity severity;
    private final Occurrences cases;
    private long windowStartNs;
    private String subject = "";
    private @Nullable Cause cause;
    private @Nullable String runtime;
    private @Nullable String location;
    private @Nullable Harm harm;
    private Suspect suspect = Suspect.NONE;
    private @Nullable String segmentKey;

    FindingBuilder(DetectorContext context, Kind kind, Severity severity, Occurrences cases) {
        this.context = context;
        this.kind = kind;
        this.severity = severity;
        this.cases = cases;
        Example worst = cases.worst();
        windowStartNs = context.settings().windowOf(worst.startNs());
        location = context.view().location(worst.origin());
        segmentKey = context.segments().holding(worst);
        if (worst.worker() != Example.NO_WORKER) {
            runtime = ProcessView.nameOrNull(context.view().runtimeOf(worst.worker()));
        }
    }

    /** A subject, from the parts that there are. */
    static String subjectOf(@Nullable Object... parts) {
        return Arrays.stream(parts)
                .filter(Objects::nonNull)
                .map(Object::toString)
                .collect(Collectors.joining(" "));
    }

    FindingBuilder window(long startNs) {
        windowStartNs = startNs;
        return this;
    }

    FindingBuilder subject(@Nullable Object... parts) {
        subject = subjectOf(parts);
        return this;
    }

    FindingBuilder cause(Cause why) {
        cause = why;
        return this;
    }

    FindingBuilder runtime(@Nullable String name) {
        runtime = name;
        return this;
    }

    FindingBuilder location(@Nullable String spawnLocation) {
        location = spawnLocation;
        return this;
    }

    FindingBuilder harm(Harm cost) {
        harm = cost;
        return this;
    }

    FindingBuilder suspect(Suspect code) {
        suspect = code;
        return this;
    }

    FindingBuilder segment(@Nullable String key) {
        segmentKey = key;
        return this;
    }

    /**
     * Raises it, unless its location is ignored. The values fill its kind's message, beside those
     * that every finding has.
     */
    void raise(Map<String, ?> values) {
        if (context.thresholds().ignores(location)) {
            return;
        }
        Map<String, Object> all = new HashMap<>();
        all.put("worker", cases.worst().worker());
        all.put("worst", kind.value(cases.worst().value()));
        all.put("times", Human.count(cases.count(), "time"));
        all.put("total", Human.duration(cases.sum()));
        all.put("location", DetectorContext.tasksFrom(location));
        all.put("runtime", runtime == null ? "the runtime" : "runtime " + runtime);
        all.put("route", suspect.inRoute());
        all.put("function", suspect.inFunction());
        all.putAll(values);
        context.out()
                .accept(
                        new Finding(
                                context.view().process(),
                                kind,
                                severity,
                                windowStartNs,
                                subject,
                                cause == null ? null : cause.toString(),
                                runtime,
                                location,
                                cases,
                                harm,
                                suspect,
                                segmentKey,
                                kind.message(all)));
    }
}
