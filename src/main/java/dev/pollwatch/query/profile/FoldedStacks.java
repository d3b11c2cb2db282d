package dev.pollwatch.query.profile;

import dev.pollwatch.base.text.Human;
import java.io.IOException;
import java.io.Writer;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;

/** The format of flamegraph.pl, inferno and speedscope: {@code root;caller;leaf 42} on each line. */
public final class FoldedStacks {
    private FoldedStacks() {}

    public static void write(Profile profile, Writer out) throws IOException {
        Map<String, Long> lines = new TreeMap<>();
        for (Profile.Stack stack : profile.stacks()) {
            StringJoiner path = new StringJoiner(";");
            for (int i = stack.frames().size() - 1; i >= 0; i--) {
                // The format has no escapes, and Rust's array types hold semicolons.
                path.add(Human.printable(stack.frames().get(i)).replace(';', ','));
            }
            lines.merge(path.toString(), stack.samples(), Long::sum);
        }
        for (Map.Entry<String, Long> line : lines.entrySet()) {
            out.write(line.getKey() + " " + line.getValue() + "\n");
        }
    }
}
