package dev.pollwatch.job.format1;

import static dev.pollwatch.base.wire.Layout.FLAG;
import static dev.pollwatch.base.wire.Layout.I32;
import static dev.pollwatch.base.wire.Layout.I32S;
import static dev.pollwatch.base.wire.Layout.I64;
import static dev.pollwatch.base.wire.Layout.I64S;
import static dev.pollwatch.base.wire.Layout.TEXT;
import static dev.pollwatch.base.wire.Layout.all;
import static dev.pollwatch.base.wire.Layout.dropped;
import static dev.pollwatch.base.wire.Layout.list;
import static dev.pollwatch.base.wire.Layout.optional;
import static dev.pollwatch.base.wire.Layout.part;
import static dev.pollwatch.base.wire.Layout.times;
import static dev.pollwatch.job.format1.SegmentLayouts.ANOMALIES;
import static dev.pollwatch.job.format1.SegmentLayouts.PROCESS_ID;
import static dev.pollwatch.job.format1.SegmentLayouts.SEGMENT_CLOCK;
import static dev.pollwatch.job.format1.SegmentLayouts.SEGMENT_REPORT;

import dev.pollwatch.base.wire.Layout;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import java.util.List;

/** Format 1's keyed state. Each constant is named after the class that reads it. */
final class StageLayouts {
    /**
     * A list or an optional value that held what was on its way between stages. An aligned checkpoint fell between two
     * segments, when nothing was.
     */
    private static final Layout NO_MESSAGES = (in, out) -> requireAligned(in.count() == 0);

    private static final Layout NO_MESSAGE = (in, out) -> requireAligned(!in.flag());
    private static final Layout EMPTY_DIGEST = dropped(I64, I64, times(6, NO_MESSAGES), NO_MESSAGE, NO_MESSAGE);

    // Events and rows.
    private static final Layout EVENT_BLOCK = part(I64, I64, I64S);
    private static final Layout STACK_TAG = part(TEXT, TEXT, optional(TEXT), FLAG, FLAG);
    private static final Layout SAMPLES = part(StageLayouts::samples);
    private static final Layout PROCESS_VIEW = part(PROCESS_ID, list(TEXT), list(I32, TEXT), I64, FLAG);
    private static final Layout POLL_ROWS = part(PROCESS_VIEW, times(6, I64S), times(5, I32S));
    private static final Layout SAMPLE_ROWS = part(PROCESS_VIEW, SAMPLES, I64S);

    // The sequence stage.
    private static final Layout PROCESS_CLOCK = part(list(I64, I64), optional(SEGMENT_CLOCK));
    private static final Layout ROUND_SPLITTER = part(list(I32, dropped(FLAG)), list(TEXT, I64));
    private static final Layout THREAD_BINDINGS =
            part(list(I32, I32, I64), list(I32, I32, list(I64, I64), list(I64, I64)));
    private static final Layout BACKLOG = part(list(EVENT_BLOCK), list(SAMPLES), THREAD_BINDINGS, times(4, I64));
    private static final Layout SEQUENCER = part(
            PROCESS_CLOCK,
            ROUND_SPLITTER,
            BACKLOG,
            optional(PROCESS_VIEW),
            dropped(I64),
            all(I64, I64, FLAG, FLAG),
            dropped(I32S, I64, FLAG));
    private static final Layout PROCESS_REDUCER = part(EMPTY_DIGEST, list(TEXT, I64), I64, FLAG, I64, I64);
    private static final Layout OPENING =
            all(SEGMENT_REPORT, list(TEXT), I64, I64, optional(part(I64, FLAG)), times(3, FLAG));
    private static final List<Layout> SPLIT_PART_BODIES = List.of(OPENING, SAMPLES, EVENT_BLOCK, TEXT);
    private static final Layout SPLIT_PART = part(I64, I64, StageLayouts::splitPartBody);

    static final Layout SEQUENCE_STAGE = part(SEQUENCER, PROCESS_REDUCER, I64, list(SPLIT_PART));

    // The worker and task stages.
    private static final Layout POLL_ASSEMBLER = part(I32, FLAG);
    private static final Layout WORKER_PERIODS = part(I64, I64, I64, I32);
    private static final Layout TASK = part(I64, I32, I64, I64, FLAG, FLAG, times(3, I32));
    private static final Layout TASKS = part(I64, I64S, list(I64, TASK));
    private static final Layout OPEN_POLL =
            part(I32, times(3, I64), I32, I32, times(3, I64), FLAG, FLAG, I32, I32, SAMPLES);
    private static final Layout TASK_SHARD = part(dropped(optional(PROCESS_VIEW)), TASKS, list(OPEN_POLL));

    static final Layout WORKER_STAGE = part(POLL_ASSEMBLER, WORKER_PERIODS, EMPTY_DIGEST);
    static final Layout TASK_STAGE = part(TASK_SHARD, EMPTY_DIGEST, NO_MESSAGES);

    // Windows.
    private static final Layout EXAMPLE = part(times(3, I64), I32, optional(I64), I32, optional(I64));
    private static final Layout OCCURRENCES = part(times(4, I64), EXAMPLE);
    private static final Layout HISTOGRAM = part(list(I32, I64));
    private static final Layout STATS = part(list(TEXT, I64), HISTOGRAM, HISTOGRAM, list(TEXT, OCCURRENCES));
    private static final Layout SUBJECT = part(TEXT, optional(TEXT), I32, optional(TEXT, times(3, FLAG)));
    private static final Layout WINDOW = part(I64, I64, list(SUBJECT, STATS));

    static final Layout CLOSED_WINDOWS = part(I64, PROCESS_ID, list(WINDOW), FLAG);

    // The findings stage.
    private static final Layout WINDOWS = part(list(WINDOW));
    private static final Layout STACK_COUNTS = part(I64, list(STACK_TAG, I64), list(STACK_TAG, I64));
    private static final Layout POLL_EVIDENCE = part(I32, I64, I32, times(3, I64), FLAG, FLAG, STACK_COUNTS);
    private static final Layout WATCHED_POLL = part(POLL_EVIDENCE, optional(TEXT), I64, I64, FLAG, times(3, I64));
    private static final Layout LONG_POLLS = part(list(WATCHED_POLL));
    private static final Layout LEAK_DETECTOR = part(I64, FLAG, I64, list(TEXT, times(5, I64), list(TEXT, I64)));
    private static final Layout COVERAGE = part(list(I32), FLAG, FLAG);
    private static final Layout RECENT_SEGMENTS = part(list(I32, TEXT, I64, I64));
    private static final Layout NOTABLE_ROWS = part(POLL_ROWS, SAMPLE_ROWS);
    private static final Layout DIAGNOSER = part(
            WINDOWS,
            LONG_POLLS,
            LEAK_DETECTOR,
            COVERAGE,
            RECENT_SEGMENTS,
            ANOMALIES,
            NO_MESSAGE,
            optional(NOTABLE_ROWS));

    static final Layout FINDINGS_STAGE = part(DIAGNOSER, NO_MESSAGES);

    private StageLayouts() {}

    private static void samples(WireReader in, WireWriter out) {
        long[] times = in.i64s();
        out.i64s(times);
        if (times.length > 0) {
            all(I32S, I32S, list(FLAG), list(STACK_TAG), I32S, list(optional(TEXT)), I32S)
                    .copy(in, out);
        }
    }

    private static void splitPartBody(WireReader in, WireWriter out) {
        int kind = in.u8();
        SPLIT_PART_BODIES.get(kind).copy(in, out.u8(kind));
    }

    private static void requireAligned(boolean holds) {
        if (!holds) {
            throw Format1.unaligned();
        }
    }
}
