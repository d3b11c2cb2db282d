package dev.pollwatch.trace;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Remembers recent tags. A fleet repeats its stacks, and hashing their long names is slow. */
public final class StackTags {
    private static final long MAX_CHARACTERS = 32 << 20;

    private final Map<List<String>, StackTag> tags = new HashMap<>();
    private long characters;

    final AwaitedStacks awaited = new AwaitedStacks();

    /** The tag of some frames, leaf first, with each one's source file or an empty string. */
    StackTag of(List<String> frames, List<String> files) {
        return of(frames);
    }

    StackTag of(List<String> frames) {
        StackTag tag = tags.get(frames);
        if (tag == null) {
            if (characters > MAX_CHARACTERS) {
                tags.clear();
                characters = 0;
            }
            tag = StackTag.of(frames);
            tags.put(frames, tag);
            for (String frame : frames) {
                characters += frame.length() + 32;
            }
        }
        return tag;
    }
}
