package dev.pollwatch.summary;

import dev.pollwatch.base.text.Secrets;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a set of numbers in a window is about.
 *
 * @param name a spawn location, or for a worker or a runtime the runtime's name
 * @param labels the values of its type's {@linkplain Type#labels label columns}
 */
public record Subject(
        Type type,
        @Nullable String name,
        int worker,
        @Nullable Stack stack,
        List<@Nullable String> labels) {
    private static final int VERSION = 2;

    public static final Subject PROCESS = labelled(Type.PROCESS);

    /** The sorts of subject. Each has a table. */
    @SuppressWarnings("ImmutableEnumChecker") // The list is unmodifiable.
    public enum Type {
        PROCESS,
        LOCATION,
        WORKER,
        RUNTIME,
        STACK("route"),
        SPAN("kind", "name", "parent_name", "request_name", "route"),
        HEAP("stack_id", "route"),
        WAIT("stack_id", "route", "step", "awaits", "function");

        private final List<String> labels;

        Type(String... labels) {
            this.labels = List.of(labels);
        }

        /** The text columns that tell its subjects apart. New ones go at the end. */
        public List<String> labels() {
            return labels;
        }
    }

    /** A stack, and the circumstances in which it was sampled. */
    public record Stack(String id, boolean onCpu, boolean onWorker, boolean inPoll) {}

    public static Subject labelled(Type type, @Nullable String... labels) {
        return new Subject(type, null, 0, null, Arrays.asList(labels));
    }

    public static Subject location(@Nullable String location) {
        return new Subject(Type.LOCATION, location, 0, null, List.of());
    }

    public static Subject sampled(Stack stack, @Nullable String location, @Nullable String route) {
        return new Subject(Type.STACK, location, 0, stack, Collections.singletonList(route));
    }

    /** A worker's runtime is filled in last, by the one stage that knows it. */
    public static Subject worker(int worker, @Nullable String runtime) {
        return new Subject(Type.WORKER, runtime, worker, null, List.of());
    }

    public static Subject runtime(String runtime) {
        return new Subject(Type.RUNTIME, runtime.isEmpty() ? null : runtime, 0, null, List.of());
    }

    // Every span and sample looks its subject up, and a list's own methods make iterators.

    @Override
    public boolean equals(@Nullable Object other) {
        if (!(other instanceof Subject that)) {
            return false;
        }
        boolean same = type == that.type
                && worker == that.worker
                && Objects.equals(name, that.name)
                && Objects.equals(stack, that.stack)
                && labels.size() == that.labels.size();
        for (int i = 0; same && i < labels.size(); i++) {
            same = Objects.equals(labels.get(i), that.labels.get(i));
        }
        return same;
    }

    @Override
    public int hashCode() {
        int hash = 31 * (type.hashCode() + worker) + (name == null ? 0 : name.hashCode());
        hash = 31 * hash + (stack == null ? 0 : stack.id.hashCode());
        for (int i = 0; i < labels.size(); i++) {
            String label = labels.get(i);
            hash = 31 * hash + (label == null ? 0 : label.hashCode());
        }
        return hash;
    }

    void write(WireWriter out) {
        out.part(VERSION, fields -> {
            fields.name(type)
                    .optionalText(name)
                    .i32(worker)
                    .optional(
                            stack,
                            (sampled, to) -> to.text(sampled.id)
                                    .flag(sampled.onCpu)
                                    .flag(sampled.onWorker)
                                    .flag(sampled.inPoll));
            fields.count(labels.size());
            labels.forEach(fields::optionalText);
        });
    }

    static Subject read(WireReader in) {
        return in.part(Subject.class, VERSION, version -> {
            List<@Nullable String> labels = new ArrayList<>();
            Subject subject = new Subject(
                    in.name(Type.class),
                    in.optionalText(),
                    in.i32(),
                    in.optional(from -> new Stack(from.text(), from.flag(), from.flag(), from.flag())),
                    labels);
            if (version >= 2) {
                in.each(() -> labels.add(Secrets.scrubOptional(in.optionalText())));
            }
            labels.addAll(Collections.nCopies(subject.type.labels.size() - labels.size(), null));
            return subject;
        });
    }
}
