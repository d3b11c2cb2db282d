package dev.pollwatch.diagnose;

import dev.pollwatch.base.text.Human;
import java.util.Locale;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.text.StringSubstitutor;
import org.jspecify.annotations.Nullable;

/**
 * What can be wrong, with all that is said about each kind.
 *
 * <p>A message describes one finding, and its detector gives the values of its placeholders. A
 * headline describes an incident, and may use those of {@link IncidentFacts}.
 */
public enum Kind {
    STUCK_WORKER(
            Blame.CODE,
            "ns",
            "poll",
            "Stuck worker",
            "a poll${where} was stuck for at least ${worst}${function}",
            "Worker ${worker} ${held} ${time} in one poll from ${location}${route}${harm}. ${cause}"),
    LONG_POLL(
            Blame.CODE,
            "ns",
            "long poll",
            "Long polls",
            "${occurrences}${where}, up to ${worst}${activity}",
            "${polls} from ${location}${route} held a worker for ${time}${harm}. ${cause}"),
    SCHEDULING_DELAY(
            Blame.LOAD,
            "ns",
            "poll",
            "Ready tasks waited for a worker",
            "tasks${spawned} waited up to ${worst} for a worker${behind}",
            "${slow} of ${polls} from ${location} waited over ${threshold} for a worker, the worst ${worst}. ${cause}"),
    QUEUE_DEPTH(
            Blame.LOAD,
            "tasks",
            "reading",
            "Deep global queue",
            "a global queue held up to ${worst}",
            "The global queue of ${runtime} held up to ${worst}, and was deep in ${share} of its readings. "
                    + "Tasks arrive from outside faster than the workers take them: bound the bursts with a semaphore or a channel, or add workers."),
    IDLE_WITH_WORK(
            Blame.MACHINE,
            "ns",
            "period",
            "Workers slept beside queued work",
            "workers stayed parked for up to ${worst} beside queued tasks",
            "Workers of ${runtime} stayed parked ${times}, for ${total} in all, while its global queue held tasks. "
                    + "They were woken late: check for CPU throttling or a crowded host."),
    WORKER_IMBALANCE(
            Blame.CODE,
            "polls",
            "window",
            "Uneven load on workers",
            "one worker ran ${worst} in a window, far more than another",
            "Worker ${worker} of ${runtime} ran ${worst} and was ${share} busy, while another ran ${least}. "
                    + "Look for one task that does too much, and spawn its work as separate tasks."),
    KERNEL_WAIT(
            Blame.MACHINE,
            "ns",
            "reading",
            "Workers waited for a CPU",
            "a worker waited up to ${worst} for a CPU",
            "Worker ${worker} waited for a CPU after ${slow} of ${unparks}, at worst for ${worst}. "
                    + "The host has more runnable threads than cores: check the CPU limit and the neighbours, or use fewer workers."),
    CPU_CONTENTION(
            Blame.MACHINE,
            "ns",
            "period",
            "Workers were kept off the CPU",
            "a worker was kept off the CPU for up to ${worst}${function}",
            "Worker ${worker} was off the CPU for most of ${starved} of its ${periods}, ${total} in all. ${cause}"),
    TASK_LEAK(
            Blame.CODE,
            "tasks",
            "window",
            "Task leak",
            "tasks${where} leak, and at least ${worst} are alive",
            "${what} rose from ${first} to ${last} over ${windows} in a row. ${who}"),
    INCOMPLETE_DATA(
            Blame.UNKNOWN,
            "segments",
            "segment",
            "Incomplete data",
            "data is incomplete (${cause})",
            "${what}"),
    PROCESS_PAUSED(
            Blame.MACHINE,
            "ns",
            "pause",
            "Paused process",
            "the whole process stood still for up to ${worst} (${occurrences})",
            "The whole process stood still ${when}: no thread logged anything, not even the recorder's. ${advice}"),
    BUSY_LOOP(
            Blame.CODE,
            "ns",
            "loop",
            "Busy loop",
            "a task${where} spun without waiting for up to ${worst}${function}",
            "${tasks} from ${location}${route} ran ${polls} with no real wait between them, which took ${total} of a worker${function}. "
                    + "Await what it is waiting for, such as a Notify, a channel or a timer, in place of yield_now or a self-wake."),
    LOCK_CONTENTION(
            Blame.CODE,
            "ns",
            "wait",
            "Lock contention",
            "polls${where} waited up to ${worst} for a lock${function}${holder}",
            "Polls${route} waited ${times} for a lock${function}, for up to ${total} in all. ${holder} "
                    + "Do the slow work before taking the lock, shard it, or let readers share a snapshot; spawn_blocking would only move the wait."),
    TASKS_NEVER_RAN(
            Blame.CODE,
            "ns",
            "stall",
            "Ready tasks never ran",
            "ready tasks${where} did not run for ${worst} while the workers stayed parked",
            "${tasks} ${waited} ${worst} while the workers of ${runtime} stayed parked. "
                    + "Check that something still drives the runtime (a current-thread one runs only inside block_on), and look for a lost wake-up in your Tokio version."),
    UNPOLLED_WORK(
            Blame.CODE,
            "ns",
            "period",
            "Work outside any poll",
            "a worker was held outside any poll for up to ${worst}${function}",
            "Worker ${worker} ${held} ${time} outside any poll, as under a LocalSet or block_on${harm}. ${cause}"),
    MEMORY_GROWTH(
            Blame.CODE,
            "bytes",
            "window",
            "Memory growth",
            "memory grew by ${worst}${where}${function}",
            "${what} rose by ${worst} in ${time}, and is still rising. ${who}");

    /** From this long, one stall makes an incident critical, and is what its headline quotes. */
    public static final long FROZEN_NS = 1_000_000_000;

    private final Blame blame;
    private final String unit;
    private final String noun;
    private final String title;
    private final String headline;
    private final String message;

    /**
     * Declares a kind.
     *
     * @param unit that of its worst value: {@code ns}, {@code bytes} or a plural noun
     * @param noun what its occurrences count
     */
    Kind(Blame blame, String unit, String noun, String title, String headline, String message) {
        this.blame = blame;
        this.unit = unit;
        this.noun = noun;
        this.title = title;
        this.headline = headline;
        this.message = message;
    }

    /** The kind that the findings table calls so. */
    public static Kind of(String name) {
        return valueOf(name.toUpperCase(Locale.ROOT));
    }

    /** Whose fault a finding with some cause is. */
    public Blame blame(@Nullable String cause) {
        // No scheduler keeps one thread waiting for seconds while the rest of its process runs.
        return this == STUCK_WORKER ? blame : Cause.of(cause).map(Cause::blame).orElse(blame);
    }

    /** Whether it may be only the effect of another finding, which then ranks before it. */
    public boolean isSymptom() {
        return this == SCHEDULING_DELAY || this == QUEUE_DEPTH || this == CPU_CONTENTION;
    }

    /** Whether its subject is a worker's id, which means nothing on another host. */
    public boolean isAboutOneWorker() {
        return this == STUCK_WORKER || this == KERNEL_WAIT || this == CPU_CONTENTION;
    }

    public String unit() {
        return unit;
    }

    /** A value in this kind's unit, such as {@code 60.1 ms} or {@code 3 tasks}. */
    public String value(long value) {
        return switch (unit) {
            case "ns" -> Human.duration(value);
            case "bytes" -> Human.bytes(value);
            default -> Human.count(value, StringUtils.chop(unit));
        };
    }

    /** Such as {@code 30 long polls}. */
    public String occurrences(long count) {
        return Human.count(count, noun);
    }

    /** A few words to head an incident. */
    public String title(IncidentFacts facts) {
        return facts.longestStallNs() >= FROZEN_NS ? "Frozen runtime" : title;
    }

    /** An incident in one clause. */
    public String headline(IncidentFacts facts) {
        String stall =
                switch (this) {
                    case STUCK_WORKER, LONG_POLL ->
                            "a runtime stalled for ${stall} behind a poll${where}${function}";
                    case UNPOLLED_WORK ->
                            "a runtime stalled for ${stall} behind work outside any poll${function}";
                    default -> headline;
                };
        return fill(facts.longestStallNs() >= FROZEN_NS ? stall : headline, facts.phrases(this));
    }

    /** What happened and what to try. */
    String message(Map<String, ?> values) {
        return fill(message, values);
    }

    private static String fill(String template, Map<String, ?> values) {
        return new StringSubstitutor(values)
                .setDisableSubstitutionInValues(true)
                .setEnableUndefinedVariableException(true)
                .replace(template);
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
