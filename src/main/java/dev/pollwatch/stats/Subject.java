package dev.pollwatch.stats;

import dev.pollwatch.timeline.ProcessView;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import org.jspecify.annotations.Nullable;

/**
 * What a set of numbers in a window is about.
 *
 * @param name a spawn location, or for a worker or a runtime the runtime's name
 */
public record Subject(Type type, @Nullable String name, int worker, @Nullable Stack stack) {
    private static final int VERSION = 1;

    public static final Subject PROCESS = new Subject(Type.PROCESS, null, 0, null);

    /** The sorts of subject. All but the first have a table. */
    public enum Type {
        PROCESS,
        LOCATION,
        WORKER,
        RUNTIME,
        STACK
    }

    /** A stack, and the circumstances in which it was sampled. */
    public record Stack(String id, boolean onCpu, boolean onWorker, boolean inPoll) {}

    static Subject location(@Nullable String location) {
        return new Subject(Type.LOCATION, location, 0, null);
    }

    /** A worker's runtime is filled in last, by the one stage that knows it. */
    public static Subject worker(int worker, @Nullable String runtime) {
        return new Subject(Type.WORKER, runtime, worker, null);
    }

    public static Subject runtime(String runtime) {
        return new Subject(Type.RUNTIME, ProcessView.nameOrNull(runtime), 0, null);
    }

    void write(WireWriter out) {
        out.part(
                VERSION,
                fields ->
                        fields.name(type)
                                .optionalText(name)
                                .i32(worker)
                                .optional(
                                        stack,
                                        (sampled, to) ->
                                                to.text(sampled.id)
                                                        .flag(sampled.onCpu)
                                                        .flag(sampled.onWorker)
                                                        .flag(sampled.inPoll)));
    }

    static Subject read(WireReader in) {
        return in.part(
                Subject.class,
                VERSION,
                version ->
                        new Subject(
                                in.name(Type.class),
                                in.optionalText(),
                                in.i32(),
                                in.optional(
                                        from ->
                                                new Stack(
                                                        from.text(),
                                                        from.flag(),
                                                        from.flag(),
                                                        from.flag()))));
    }
}
