package dev.pollwatch.trace;

import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The first pass over a trace: checks every frame, and gathers all but the timeline's events. */
public final class TraceScanner {
    /** Further from a trace's first event than this, a time is taken for damage. */
    private static final long MAX_SPAN_NS = Duration.ofDays(30).toNanos();

    private final Cursor in;
    private final MemoryBudget budget;
    private final FallbackTelemetry telemetry;
    private final Frames frames;
    private final Names names;
    private final EventRanges ranges;
    private final SampleCollector samples;
    private final TraceFacts facts = new TraceFacts();
    private long earliestNs = 0;
    private long latestNs = (1L << 62) - 1;
    private boolean anchored;
    private int batchStart;
    private int frameStart;

    private TraceScanner(
            byte[] data, int length, long memoryLimitBytes, FallbackTelemetry telemetry) {
        this.in = new Cursor(data, 0, length);
        this.budget = new MemoryBudget(memoryLimitBytes);
        this.telemetry = telemetry;
        this.frames = new Frames(in, budget);
        this.names = new Names(frames, in, budget);
        this.ranges = new EventRanges(frames, names, budget);
        this.samples = new SampleCollector(frames, names, in, budget);
    }

    /** Says why these first bytes are not those of a trace that can be read, if they are not. */
    public static @Nullable Damage checkStart(byte[] data, int length) {
        return Frames.checkStart(data, length);
    }

    /** Scans plain bytes. Bad ones never throw: they end the scan, and the facts say why. */
    public static ScannedTrace scan(
            byte[] data,
            int length,
            long memoryLimitBytes,
            FallbackTelemetry telemetry,
            StackTags tags) {
        TraceScanner scanner = new TraceScanner(data, length, memoryLimitBytes, telemetry);
        TraceFacts facts = scanner.scanFrames();
        if (facts.damage != null && facts.damage.kind() == Damage.Kind.TOO_LARGE) {
            return ScannedTrace.refused(facts.damage);
        }
        try {
            scanner.ranges.chargeForMerge();
            Map<StackTag, List<String>> stacks = new LinkedHashMap<>();
            Samples samples = scanner.samples.finish(tags, stacks);
            return new ScannedTrace(
                    facts,
                    scanner.names.texts,
                    samples,
                    stacks,
                    new OrderedEvents(data, scanner.ranges.ranges));
        } catch (TraceException e) {
            return ScannedTrace.refused(e.at(length));
        }
    }

    /** Only the facts. The first bytes are enough for the opening sync and metadata. */
    public static TraceFacts facts(byte[] data, int length, long memoryLimitBytes) {
        return new TraceScanner(data, length, memoryLimitBytes, FallbackTelemetry.off())
                .scanFrames();
    }

    private TraceFacts scanFrames() {
        facts.damage = checkStart(in.data, in.limit);
        try {
            while (facts.damage == null && in.position < in.limit) {
                scanFrame();
                scanHotEvents();
            }
        } catch (TraceException e) {
            facts.damage = e.at(frameStart);
        }
        ranges.close();
        frames.readers().forEach(this::account);
        facts.emptyStacks = samples.emptyStacks;
        return facts;
    }

    private void scanHotEvents() {
        int room = ranges.room();
        int count =
                frames.timeBase > latestNs ? 0 : HotEvents.scan(in, frames, names, room, latestNs);
        if (count > 0) {
            ranges.extend(count, in.position);
            noteEvent();
        }
    }

    private void scanFrame() {
        frameStart = in.position;
        int tag = in.u8();
        if (tag == Frames.EVENT) {
            scanEvent();
            return;
        }
        if (tag == Frames.HEADER) {
            ranges.close();
            batchStart = frameStart;
        }
        frames.apply(tag);
        if (tag == Frames.HEADER || tag == Frames.STRING_POOL) {
            names.poolChanged();
        }
    }

    private void scanEvent() {
        long baseBefore = frames.timeBase;
        EventReader reader = frames.beginEvent();
        boolean timed = telemetry.detailed() && reader.missedFastReader();
        boolean whole = timed ? readTimed(reader) : reader.read(in);
        long time = frames.timeBase;
        if (!whole || reader.role == EventRole.UNREADABLE) {
            facts.unreadableEvents++;
        } else if (reader.role.inTimeline()) {
            addToTimeline(reader, baseBefore);
        } else if (reader.role == EventRole.SAMPLE) {
            requirePlausible(time);
            samples.addSample(reader, time);
        } else if (reader.role == EventRole.SYMBOL) {
            samples.addSymbol(reader);
        } else if (reader.role == EventRole.CLOCK_SYNC) {
            facts.addClockSync(time, reader.get(0, 0));
        } else if (reader.role == EventRole.METADATA) {
            facts.addMetadata(time, entries(in.at((int) reader.get(0, 0))));
        }
        reader.events++;
        if (!reader.role.describesTrace()
                && time >= earliestNs
                && time <= latestNs
                && (anchored || time > 0)) {
            noteEvent();
        }
    }

    private boolean readTimed(EventReader reader) {
        long startNs = System.nanoTime();
        boolean whole = reader.read(in);
        reader.slowTimeNs += System.nanoTime() - startNs;
        reader.slowBytes += in.position - frameStart;
        return whole;
    }

    private void addToTimeline(EventReader reader, long baseBefore) {
        requirePlausible(frames.timeBase);
        if (reader.namesWorker() && reader.get(0, 0) >>> EventBlock.WORKER_BITS != 0) {
            throw TraceException.corrupt(
                    "a worker id is past the limit of " + ((1 << EventBlock.WORKER_BITS) - 1));
        }
        int name = reader.nameSlot() < 0 ? Names.NONE : names.of(reader, reader.nameSlot());
        ranges.add(frameStart, in.position, baseBefore);
        if (reader.nameSlot() >= 0) {
            names.used.add(name);
        }
    }

    private void requirePlausible(long time) {
        if (time < earliestNs || time > latestNs) {
            throw TraceException.corrupt("an event's time is more than 30 days from the others");
        }
        if (!anchored) {
            anchored = true;
            earliestNs = Math.max(0, time - MAX_SPAN_NS);
            latestNs = Math.min(latestNs, time + MAX_SPAN_NS);
        }
    }

    private void noteEvent() {
        facts.addEvents(frames.timeBase, frames.timeBase);
        facts.recordedBytes = in.position;
        facts.lastBatchBytes = in.position - batchStart;
    }

    private Map<String, String> entries(Cursor map) {
        Map<String, String> entries = new HashMap<>();
        for (long left = map.u32(); left > 0; left--) {
            String key = map.text(map.u32());
            String value = map.text(map.u32());
            if (!value.equals(facts.metadata.get(key))) {
                budget.charge(200 + 16L * (key.length() + value.length()));
            }
            entries.put(key, value);
        }
        return entries;
    }

    private void account(EventReader reader) {
        if (!reader.role.describesTrace()) {
            facts.events += reader.events;
        }
        if (reader.role == EventRole.OTHER && reader.events > 0) {
            facts.eventsByName.merge(reader.schema.name(), reader.events, Long::sum);
        }
        if (reader.role == EventRole.PARK || reader.role == EventRole.UNPARK) {
            facts.parksNameThreads |= reader.binds(3);
        }
        if (reader.missedFastReader()) {
            telemetry.miss(reader.schema, "generic-reader", reader.slowBytes, reader.slowTimeNs);
        }
    }
}
