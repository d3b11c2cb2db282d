package dev.pollwatch.rebuild.pass;

import dev.pollwatch.rebuild.polls.TaskShard;

/** The tasks that are ready at the end of a segment, and have been since the last poll anywhere. */
public final class ReadyTasks implements TaskShard.ReadyListener {
    /** Without task tracking, a stale waker of a finished task looks the same as one real wake. */
    private static final int LEAST_UNTRACKED = 3;

    private long count;
    private boolean tracked;
    private long sinceNs = Long.MAX_VALUE;
    private long task;
    private int origin;

    @Override
    public void ready(long id, int spawnOrigin, long readyNs, boolean spawnSeen) {
        count++;
        tracked |= spawnSeen;
        if (readyNs < sinceNs || (readyNs == sinceNs && id < task)) {
            sinceNs = readyNs;
            task = id;
            origin = spawnOrigin;
        }
    }

    public boolean areCertain() {
        return tracked || count >= LEAST_UNTRACKED;
    }

    public long count() {
        return count;
    }

    /** When the one that has waited longest became ready. */
    public long sinceNs() {
        return sinceNs;
    }

    /** Where that one was spawned. */
    public int origin() {
        return origin;
    }
}
