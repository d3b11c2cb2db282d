package dev.pollwatch.trace;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Remembers what recent task dumps await, since shortening their long names is slow. */
final class AwaitedStacks {
    private static final int MAX_STACKS = 10_000;

    private final Map<String, AwaitedStack> byId = new HashMap<>();

    AwaitedStack of(StackTag tag, List<String> frames) {
        if (byId.size() > MAX_STACKS) {
            byId.clear();
        }
        return byId.computeIfAbsent(tag.id(), id -> AwaitedStack.of(id, frames));
    }
}
