package dev.pollwatch.cli;

/** The launcher's exit codes, which scripts rely on. */
final class ExitCode {
    static final int DONE = 0;
    static final int FAILED = 1;

    /** Bad usage, or no segments in the input. */
    static final int USAGE = 2;

    /** Done, but with damaged or refused segments or files, or a regression that was asked about. */
    static final int ATTENTION = 3;

    private ExitCode() {}
}
