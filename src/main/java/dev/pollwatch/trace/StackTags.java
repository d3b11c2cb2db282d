package dev.pollwatch.trace;

import com.carrotsearch.hppc.ByteArrayList;
import dev.pollwatch.stack.Symbol;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Remembers recent functions and stacks. A fleet repeats them, and reading their long names is
 * slow. Tens of thousands of stacks are made of a few thousand functions, so they share those.
 */
public final class StackTags {
    private static final long MAX_FUNCTION_BYTES = 32 << 20;
    private static final long MAX_STACK_BYTES = 96 << 20;

    private final Map<List<String>, Function> functions = new HashMap<>();
    private final Map<List<Function>, Named> stacks = new HashMap<>();
    private final ByteArrayList joined = new ByteArrayList();
    private long functionBytes;
    private long stackBytes;

    final AwaitedStacks awaited = new AwaitedStacks();

    /** Equal only to itself, so that finding a stack compares no names. */
    static final class Function {
        final String name;
        private final byte[] utf8;
        private final Symbol symbol;

        private Function(String name, String file) {
            this.name = name;
            this.utf8 = name.getBytes(StandardCharsets.UTF_8);
            this.symbol = Symbol.of(name, file);
        }
    }

    /** A stack's tag, and its frames, leaf first. */
    record Named(StackTag tag, List<String> frames) {}

    /** The file is empty without debug information. */
    Function function(String name, String file) {
        if (functionBytes > MAX_FUNCTION_BYTES) {
            functions.clear();
            functionBytes = 0;
            forgetStacks();
        }
        return functions.computeIfAbsent(
                List.of(name, file),
                unseen -> {
                    functionBytes += 400 + 2L * name.length() + file.length();
                    return new Function(name, file);
                });
    }

    /** Takes functions leaf first, in a list that may be used again. */
    Named of(List<Function> stack) {
        Named named = stacks.get(stack);
        if (named == null) {
            if (stackBytes > MAX_STACK_BYTES) {
                forgetStacks();
            }
            List<String> frames = stack.stream().map(function -> function.name).toList();
            List<Symbol> symbols = stack.stream().map(function -> function.symbol).toList();
            named = new Named(StackTag.of(idOf(stack), frames, symbols), frames);
            stacks.put(List.copyOf(stack), named);
            stackBytes += 600 + 12L * stack.size();
        }
        return named;
    }

    private void forgetStacks() {
        stacks.clear();
        stackBytes = 0;
    }

    /** The viewer's id: a hash of the names, joined by zero bytes. */
    private String idOf(List<Function> stack) {
        joined.elementsCount = 0;
        for (Function function : stack) {
            joined.add(function.utf8, 0, function.utf8.length);
            joined.add((byte) 0);
        }
        return StackIds.of(joined.buffer, joined.size() - 1);
    }
}
