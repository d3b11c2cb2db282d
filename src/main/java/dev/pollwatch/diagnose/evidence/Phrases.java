package dev.pollwatch.diagnose.evidence;

import dev.pollwatch.base.text.Human;
import dev.pollwatch.base.text.ShortNames;
import dev.pollwatch.summary.Occurrences;
import org.jspecify.annotations.Nullable;

/** Words that the messages of several detectors share. */
public final class Phrases {
    public static final String CHECK_HOST =
            "Check the CPU limit (nr_throttled in cpu.stat), steal time and the host's other programs.";

    private Phrases() {}

    public static String location(@Nullable String location) {
        return location == null ? "an unknown location" : ShortNames.location(location);
    }

    public static String runtime(@Nullable String name) {
        return name == null ? "the runtime" : "runtime " + name;
    }

    public static String worst(Occurrences cases) {
        return Human.duration(cases.worst().value());
    }
}
