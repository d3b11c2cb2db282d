package dev.pollwatch.summary;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One subject's numbers in one window. Any two can be merged. */
public final class Stats {
    private static final int VERSION = 1;
    private static final Measure[] MEASURES = Measure.values();
    private static final long[] EMPTY =
            Arrays.stream(MEASURES).mapToLong(measure -> measure.fold.empty).toArray();

    // Every poll adds to these, and the compiler does not take an ordinal for a constant.
    private static final int POLLS = Measure.POLLS.ordinal();
    private static final int BUSY_NS = Measure.BUSY_NS.ordinal();
    private static final int DURATION_SUM_NS = Measure.DURATION_SUM_NS.ordinal();
    private static final int MAX_DURATION_NS = Measure.MAX_DURATION_NS.ordinal();
    private static final int MEASURED_POLLS = Measure.MEASURED_POLLS.ordinal();
    private static final int DELAY_SUM_NS = Measure.DELAY_SUM_NS.ordinal();
    private static final int MAX_DELAY_NS = Measure.MAX_DELAY_NS.ordinal();

    private final long[] values = EMPTY.clone();
    private final Histogram durations = new Histogram();
    private final Histogram delays = new Histogram();
    private final Map<Excess, Occurrences> cases = new EnumMap<>(Excess.class);

    /** Null if it was not measured. */
    public @Nullable Long value(Measure measure) {
        boolean unknown = measure.readings == null
                ? measure.fold != Measure.Fold.SUM && get(measure) == measure.fold.empty
                : get(measure.readings) == 0;
        return unknown ? null : get(measure);
    }

    /** For a count or a plain sum, which are never unknown. */
    public long get(Measure measure) {
        return values[measure.ordinal()];
    }

    public Histogram durations() {
        return durations;
    }

    public Histogram delays() {
        return delays;
    }

    public void add(Measure sum, long amount) {
        values[sum.ordinal()] += amount;
    }

    public void addPoll(long busyNs) {
        values[POLLS]++;
        values[BUSY_NS] += busyNs;
    }

    public void addDuration(long durationNs) {
        values[DURATION_SUM_NS] += durationNs;
        values[MAX_DURATION_NS] = Math.max(values[MAX_DURATION_NS], durationNs);
        durations.add(durationNs);
    }

    public void addDelay(long delayNs) {
        values[MEASURED_POLLS]++;
        values[DELAY_SUM_NS] += delayNs;
        values[MAX_DELAY_NS] = Math.max(values[MAX_DELAY_NS], delayNs);
        delays.add(delayNs);
    }

    public void raise(Measure maximum, long value) {
        values[maximum.ordinal()] = Math.max(values[maximum.ordinal()], value);
    }

    public void lower(Measure minimum, long value) {
        values[minimum.ordinal()] = Math.min(values[minimum.ordinal()], value);
    }

    /** Notes a case that is past its threshold. Whether they make a finding is judged later. */
    public void addCase(Excess excess, Example example) {
        cases.merge(excess, Occurrences.of(example), Occurrences::plus);
    }

    public @Nullable Occurrences cases(Excess excess) {
        return cases.get(excess);
    }

    public Stats merge(Stats other) {
        for (Measure measure : MEASURES) {
            values[measure.ordinal()] = measure.fold.apply(get(measure), other.get(measure));
        }
        durations.addAll(other.durations);
        delays.addAll(other.delays);
        other.cases.forEach((excess, more) -> cases.merge(excess, more, Occurrences::plus));
        return this;
    }

    void write(WireWriter out) {
        out.part(VERSION, fields -> {
            List<Measure> used = new ArrayList<>();
            for (Measure measure : MEASURES) {
                if (get(measure) != measure.fold.empty) {
                    used.add(measure);
                }
            }
            fields.list(
                    used, (Measure measure, WireWriter to) -> to.name(measure).i64(get(measure)));
            durations.write(fields);
            delays.write(fields);
            fields.list(
                    cases.entrySet(), (excess, to) -> to.name(excess.getKey()).value(excess.getValue()));
        });
    }

    static Stats read(WireReader in) {
        return in.part(Stats.class, VERSION, version -> {
            Stats stats = new Stats();
            in.each(() -> stats.values[in.name(Measure.class).ordinal()] = in.i64());
            stats.durations.restore(in);
            stats.delays.restore(in);
            in.each(() -> stats.cases.put(in.name(Excess.class), in.value(Occurrences.class)));
            return stats;
        });
    }
}
