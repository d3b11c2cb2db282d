package dev.pollwatch.pipeline;

import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;

/** One key's state in one stage, and what it does with a message. */
public interface Stage<M> {

    void accept(M message, StageOutput out);

    /** Whether it holds nothing any more, so that the key can leave state. */
    boolean isFinished();

    void write(WireWriter out);

    /** Reads what {@link #write} wrote into a stage that is still new. */
    void restore(WireReader in);
}
