package dev.pollwatch.rebuild.requests;

import dev.pollwatch.base.config.Settings;
import dev.pollwatch.base.wire.Stored;
import dev.pollwatch.ingest.segment.Anomaly;
import dev.pollwatch.rebuild.pass.Pass;
import dev.pollwatch.rebuild.pass.Routes;
import dev.pollwatch.rebuild.polls.OpenPoll;
import dev.pollwatch.rebuild.polls.PollRows;
import dev.pollwatch.rebuild.polls.Round;
import dev.pollwatch.rebuild.polls.RoundEvents;
import dev.pollwatch.rebuild.polls.SampleRows;
import dev.pollwatch.trace.AppEvents;
import dev.pollwatch.trace.AwaitedStack;
import dev.pollwatch.trace.ResourceUsage;
import dev.pollwatch.trace.SpanLabel;
import dev.pollwatch.trace.StackTag;
import java.util.List;

/** Hands one process's {@link AppEvents} to their trackers, a round at a time, and joins them with its polls. */
@Stored
public final class AppTracker {
    private static final Anomaly[] ANOMALIES = Anomaly.values();

    private final transient TaskTable tasks = new TaskTable();

    /** The first segment that this tracker saw, if its timeline was older than that. */
    private long joinedAtNs = Long.MIN_VALUE;

    private final SpanTracker spans;
    private final WorkerTasks workers = new WorkerTasks();
    private final HeapTracker heap;
    private final WaitTracker waits;

    /** What the current round has counted. */
    private final transient long[] anomalies = new long[ANOMALIES.length];

    private final ResourceTracker resources;

    public AppTracker(Settings settings) {
        spans = new SpanTracker(settings, tasks, (anomaly, count) -> anomalies[anomaly.ordinal()] += count);
        heap = new HeapTracker(settings);
        waits = new WaitTracker(settings, tasks);
        resources = new ResourceTracker(settings);
    }

    /** Says that the process's events before a time were read by a release that ignored spans. */
    public void joinAt(long timeNs) {
        joinedAtNs = timeNs;
    }

    /** Adds a round to the windows, gives its samples their routes, and returns the spans to write. */
    public List<Span> accept(RoundEvents all, PollRows polls, SampleRows samples, List<OpenPoll> openPolls, Pass pass) {
        Round round = all.round();
        for (AppEvents events : all.appEvents()) {
            for (int row = 0; row < events.size(); row++) {
                dispatch(all, events, row, pass);
            }
        }
        workers.endRound(openPolls);
        tasks.addPolls(polls, openPolls, round.untilNs());
        for (int row = 0; row < samples.size(); row++) {
            samples.setRoute(row, tasks.at(samples.task(row), samples.samples().time(row)));
        }
        waits.settle(pass);
        List<Span> rows = spans.settle(round, Math.max(round.readyFromNs(), joinedAtNs), pass);

        for (Anomaly anomaly : ANOMALIES) {
            pass.anomalies.add(anomaly, anomalies[anomaly.ordinal()]);
            anomalies[anomaly.ordinal()] = 0;
        }
        return rows;
    }

    /** Knows about the polls of the last round, open ones included, until {@link #endRound}. */
    public Routes routes() {
        return tasks;
    }

    public void endRound(RoundEvents all) {
        tasks.endRound(all.events(), all.round().untilNs());
        if (all.round().breaks()) {
            tasks.breakOff();
            resources.breakOff();
            joinedAtNs = Long.MIN_VALUE;
        }
    }

    private void dispatch(RoundEvents all, AppEvents events, int row, Pass pass) {
        long timeNs = events.times[row];
        long offsetNs = all.round().offsetNs();
        long id = events.ids[row];
        long value = events.values[row];
        long task = events.owners[row];
        if (events.ownerIsWorker(row)) {
            task = tasks.isLate(timeNs) ? 0 : workers.taskAt(all, task, timeNs);
        }
        switch (events.kind(row)) {
            case AppEvents.SPAN_ENTER ->
                spans.open.enter(timeNs, offsetNs, id, task, value, events.detail(row, SpanLabel.class));
            case AppEvents.SPAN_EXIT -> spans.open.exit(timeNs, id, task, value, events.detail(row, SpanLabel.class));
            case AppEvents.SPAN_CLOSE -> spans.open.close(timeNs, id);
            case AppEvents.SINGLE_START ->
                spans.open.startSingle(timeNs, offsetNs, id, task, events.detail(row, SpanLabel.class));
            case AppEvents.ALLOCATION ->
                heap.allocate(
                        timeNs + offsetNs, id, events.detail(row, StackTag.class), tasks.at(task, timeNs), value, pass);
            case AppEvents.FREE -> heap.free(timeNs + offsetNs, id, events.owners[row] + offsetNs, value, pass);
            case AppEvents.TASK_DUMP -> waits.add(timeNs, offsetNs, task, events.detail(row, AwaitedStack.class));
            case AppEvents.USAGE -> resources.addUsage(timeNs, offsetNs, events.detail(row, ResourceUsage.class), pass);
            case AppEvents.ACCEPT_QUEUE -> resources.addAcceptQueue(timeNs + offsetNs, id, value, pass);
            default -> throw new IllegalStateException("no tracker for events of kind " + events.kind(row));
        }
    }
}
