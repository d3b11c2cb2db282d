package dev.pollwatch.diagnose;

import dev.pollwatch.base.config.Threshold;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.diagnose.PollReading.Doubt;
import dev.pollwatch.rebuild.polls.LocationRef;
import dev.pollwatch.summary.RecentSums;
import org.jspecify.annotations.Nullable;

/**
 * Settles what a poll's own evidence leaves in doubt, by the polls around it. The machine strikes
 * anywhere, so what happens again and again in one place, and seldom elsewhere, is the code's
 * doing.
 */
final class PollJudge {
    private static final int VERSION = 1;
    private static final int RECURS_FROM = 3;
    private static final long LOOK_BACK_NS = 60_000_000_000L;
    private static final long LOOK_AHEAD_NS = 10_000_000_000L;

    private static final String NOT_CODE = "not code";
    private static final String MACHINE = "machine";

    private final RecentSums polls = new RecentSums();

    /** Counts a poll whose evidence is final. They must come in about their order. */
    void count(WatchedPoll one, DetectorContext context) {
        long endNs = one.poll.endNs();
        PollReading reading = PollReading.of(one, endNs, context);
        String sort = sortOf(one, context);
        boolean excused = reading.doubt() == Doubt.CROWDED_HOST && !reading.isInNamedCall();
        if (reading.cause() == Cause.PREEMPTED || excused) {
            polls.add(sort + MACHINE, endNs, 1, 0);
        } else if (reading.cause() != Cause.PAUSED) {
            polls.add(placeOf(one, reading, context), endNs, 1, 0);
            String entry = reading.entries(context.ownCode()).winner();
            if (entry != null) {
                polls.add(
                        entriesKey(one, reading.cause(), context) + entry,
                        endNs,
                        1,
                        one.poll.durationNs());
            }
        }
    }

    /** Gives a poll its cause and its entry, unless it is too early to tell. */
    void decide(WatchedPoll one, DetectorContext context) {
        long endNs = one.poll.endNs();
        PollReading reading = PollReading.of(one, endNs, context);
        Cause cause = causeSoFar(one, reading, context);
        Votes<String> entries = reading.entries(context.ownCode());
        String entry = entries.winner();
        String computing = entriesKey(one, Cause.CPU, context);
        boolean open = cause != reading.cause();
        if (reading.cause() == Cause.PREEMPTED && entry != null) {
            // If like polls compute for as long in this function, it did too.
            open = !isLike(one, computing + entry, RECURS_FROM);
            cause = open ? cause : Cause.CPU;
        } else if (cause == Cause.CPU
                && entries.weightOf(entry) < 2
                && around(computing + entry, endNs) < RECURS_FROM) {
            // Its one sample was cut short, or may have fallen beside the slow call.
            String usual = usualEntry(computing, endNs, RECURS_FROM);
            open = entry != null || usual == null;
            entry = usual != null ? usual : entry;
        } else if (cause != Cause.PREEMPTED
                && reading.cause() == Cause.OFF_CPU
                && entry == null
                && context.coverage().seesSwitches()) {
            // The recorder may sample only some of the switches.
            String waiting = entriesKey(one, Cause.OFF_CPU, context);
            String usual = usualEntry(waiting, endNs, 1);
            open =
                    usual == null
                            || around(placeOf(one, reading, context), endNs) < RECURS_FROM
                            || !isLike(one, waiting + usual, 1);
            entry = open ? null : usual;
        }
        if (open && context.settledNs() < endNs + LOOK_AHEAD_NS) {
            return;
        }
        one.cause = cause;
        one.entry = cause.blame() == Blame.CODE ? entry : null;
        if (cause == Cause.PREEMPTED || cause == Cause.UNKNOWN) {
            String key = sortOf(one, context) + NOT_CODE;
            polls.add(key, endNs, 1, 0);
            one.oneOfMany =
                    polls.between(key, endNs - LOOK_AHEAD_NS, endNs + LOOK_AHEAD_NS).count()
                            >= RECURS_FROM;
        }
    }

    /** The cause of a poll that has ended, by what is known now. */
    Cause causeSoFar(WatchedPoll one, PollReading reading, DetectorContext context) {
        if (reading.doubt() == Doubt.NONE) {
            return reading.cause();
        }
        long endNs = one.poll.endNs();
        long alike = around(placeOf(one, reading, context), endNs);
        long stretched =
                reading.doubt() == Doubt.CLOCK_ALONE
                        ? 0
                        : around(sortOf(one, context) + MACHINE, endNs);
        return alike >= RECURS_FROM && alike >= 2 * stretched
                ? reading.cause()
                : reading.causeIfAlone();
    }

    void advance(DetectorContext context) {
        if (context.round().breaks()) {
            polls.clear();
        } else if (!context.flushes()) {
            polls.forgetBefore(context.settledNs() - LOOK_AHEAD_NS - LOOK_BACK_NS);
        }
    }

    /** Whether there are some polls under a key, and it took between half and twice their mean. */
    private boolean isLike(WatchedPoll one, String key, int least) {
        long endNs = one.poll.endNs();
        RecentSums.Sum others = polls.between(key, endNs - LOOK_BACK_NS, endNs + LOOK_AHEAD_NS);
        long asManyNs = one.poll.durationNs() * others.count();
        return others.count() >= least
                && asManyNs <= 2 * others.total()
                && 2 * asManyNs >= others.total();
    }

    /** The entry of two thirds of the polls that have one. */
    private @Nullable String usualEntry(String entriesKey, long timeNs, int least) {
        Votes<String> entries = new Votes<>();
        for (String key : polls.keysStartingWith(entriesKey)) {
            entries.add(key.substring(entriesKey.length()), around(key, timeNs));
        }
        long most = entries.weightOf(entries.winner());
        return most >= least && 3 * most >= 2 * entries.total() ? entries.winner() : null;
    }

    /** Polls with one cause, location and route are counted under this and their entry. */
    private static String entriesKey(WatchedPoll one, Cause cause, DetectorContext context) {
        return placeOf(one, cause, Suspect.NONE, context) + "\0";
    }

    private long around(String key, long timeNs) {
        return polls.between(key, timeNs - LOOK_BACK_NS, timeNs + LOOK_AHEAD_NS).count();
    }

    /** The polls that are only watched because they delayed others are counted apart. */
    private static String sortOf(WatchedPoll one, DetectorContext context) {
        return one.poll.durationNs() < context.thresholds().whole(Threshold.LONG_POLL)
                ? "brief "
                : "long ";
    }

    private static String placeOf(WatchedPoll one, PollReading reading, DetectorContext context) {
        Suspect call =
                reading.cause() == Cause.OFF_CPU
                        ? Suspect.of(reading.stacks(), null, context.ownCode())
                        : Suspect.NONE;
        return placeOf(one, reading.cause(), call, context);
    }

    private static String placeOf(
            WatchedPoll one, Cause cause, Suspect call, DetectorContext context) {
        return sortOf(one, context)
                + FindingBuilder.subjectOf(
                        cause,
                        LocationRef.name(one.poll.origin()),
                        one.poll.route(),
                        call.function(),
                        call.leaf());
    }

    void write(WireWriter out) {
        out.part(VERSION, polls::write);
    }

    void restore(WireReader in) {
        in.restorePart(PollJudge.class, VERSION, version -> polls.restore(in));
    }
}
