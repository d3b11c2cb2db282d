package dev.pollwatch.job.run;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;

/**
 * Ties stored state to the output that it was taken over. Restored over any other, it would repeat
 * rows or leave some out.
 *
 * @param own the checkpoint whose rows it commits
 * @param before the output's last commit when that was taken
 * @param checkpoint its number, which is higher if a job has stored it again without reading on
 */
public record Lineage(Stamp own, Stamp before, long checkpoint) {
    private static final int VERSION = 1;

    public Lineage storedAs(long otherCheckpoint) {
        return new Lineage(own, before, otherCheckpoint);
    }

    /** Whether an output holds all that was committed before this state, and nothing after. */
    boolean follows(Stamp lastCommit) {
        long least = before.attempt().equals(own.attempt()) ? before.checkpoint() : 0;
        return lastCommit.equals(before)
                || (lastCommit.attempt().equals(own.attempt())
                        && lastCommit.checkpoint() >= least
                        && lastCommit.checkpoint() <= own.checkpoint());
    }

    public void write(WireWriter out) {
        out.part(
                VERSION,
                fields -> {
                    own.write(fields);
                    before.write(fields);
                    fields.i64(checkpoint);
                });
    }

    public static Lineage read(WireReader in) {
        return in.part(
                Lineage.class,
                VERSION,
                version -> new Lineage(Stamp.read(in), Stamp.read(in), in.i64()));
    }
}
