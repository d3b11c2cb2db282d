package dev.pollwatch.rebuild.polls;

/** Blocks of polls for tests of other packages to fill in. */
public final class BlankPolls {
    private BlankPolls() {}

    public static PollRows of(ProcessView view, int rows) {
        PollRows polls = new PollRows(view, rows);
        polls.size = rows;
        return polls;
    }
}
