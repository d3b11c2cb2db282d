package dev.pollwatch.job.run;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;

/**
 * Names a checkpoint. Its number alone does not, since each restore goes on counting from there.
 */
public record Stamp(String attempt, long checkpoint) {
    /** What an output has in place of a stamp until this format has committed there. */
    public static final Stamp NONE = new Stamp("", 0);

    void write(WireWriter out) {
        out.text(attempt).i64(checkpoint);
    }

    static Stamp read(WireReader in) {
        return new Stamp(in.text(), in.i64());
    }
}
