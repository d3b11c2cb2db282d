package dev.pollwatch.findings;

import dev.pollwatch.config.Threshold;
import dev.pollwatch.evidence.RecentSums;
import dev.pollwatch.findings.PollReading.Doubt;
import dev.pollwatch.timeline.LocationRef;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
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
            String place = placeOf(one, reading, context);
            polls.add(place, endNs, 1, 0);
            String entry = Suspect.entries(reading.stacks(), context.ownCode()).winner();
            if (entry != null && reading.cause() == Cause.CPU) {
                polls.add(place + "\0" + entry, endNs, 1, one.poll.durationNs());
            }
        }
    }

    /** Gives a poll its cause and its entry, unless it is too early to tell. */
    void decide(WatchedPoll one, DetectorContext context) {
        long endNs = one.poll.endNs();
        PollReading reading = PollReading.of(one, endNs, context);
        boolean lastChance = context.settledNs() >= endNs + LOOK_AHEAD_NS;
        Cause cause = causeSoFar(one, reading, context);
        if (cause != reading.cause() && !lastChance) {
            return;
        }
        Votes<String> entries = Suspect.entries(reading.stacks(), context.ownCode());
        String entry = entries.winner();
        String place = placeOf(one, Cause.CPU, Suspect.NONE, context);
        if (cause == Cause.PREEMPTED && reading.cause() == cause && entry != null) {
            if (isLikeThoseComputingIn(place + "\0" + entry, one)) {
                cause = Cause.CPU;
            } else if (!lastChance) {
                return;
            }
        } else if (cause == Cause.CPU
                && entries.weightOf(entry) < 2
                && around(place + "\0" + entry, endNs) < RECURS_FROM) {
            // Its one sample was cut short, or may have fallen beside the slow call.
            String usual = usualEntry(place, endNs);
            if (!lastChance && (entry != null || usual == null)) {
                return;
            }
            entry = usual != null ? usual : entry;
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

    /** A poll that does what others do at length, and is preempted on top, is still one of them. */
    private boolean isLikeThoseComputingIn(String key, WatchedPoll one) {
        long endNs = one.poll.endNs();
        RecentSums.Sum others = polls.between(key, endNs - LOOK_BACK_NS, endNs + LOOK_AHEAD_NS);
        return others.count() >= RECURS_FROM
                && one.poll.durationNs() <= 2 * others.total() / others.count();
    }

    private @Nullable String usualEntry(String place, long timeNs) {
        Votes<String> entries = new Votes<>();
        for (String key : polls.keysStartingWith(place + "\0")) {
            entries.add(key.substring(place.length() + 1), around(key, timeNs));
        }
        long most = entries.weightOf(entries.winner());
        return most >= RECURS_FROM && 3 * most >= 2 * entries.total() ? entries.winner() : null;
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
