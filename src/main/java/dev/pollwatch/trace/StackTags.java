package dev.pollwatch.trace;

import dev.pollwatch.stack.Symbol;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Remembers recent tags. A fleet repeats its stacks, and reading their long names is slow. */
public final class StackTags {
    private static final long MAX_CHARACTERS = 32 << 20;

    private final Map<List<List<String>>, StackTag> tags = new HashMap<>();
    private final Map<List<String>, Symbol> symbols = new HashMap<>();
    private long characters;

    final AwaitedStacks awaited = new AwaitedStacks();

    /** The tag of some frames, leaf first, with each one's source file or an empty string. */
    StackTag of(List<String> frames, List<String> files) {
        List<List<String>> key = List.of(frames, files);
        StackTag tag = tags.get(key);
        if (tag == null) {
            if (characters > MAX_CHARACTERS) {
                tags.clear();
                symbols.clear();
                characters = 0;
            }
            List<Symbol> read = new ArrayList<>(frames.size());
            for (int i = 0; i < frames.size(); i++) {
                read.add(
                        symbols.computeIfAbsent(
                                List.of(frames.get(i), files.get(i)),
                                unseen -> Symbol.of(unseen.get(0), unseen.get(1))));
                characters += frames.get(i).length() + 32;
            }
            tag = StackTag.of(frames, read);
            tags.put(key, tag);
        }
        return tag;
    }
}
