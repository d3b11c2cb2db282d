package dev.pollwatch.query;

import dev.pollwatch.trace.stack.CallStack;
import dev.pollwatch.trace.stack.OwnCode;
import dev.pollwatch.trace.stack.Symbol;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A row of {@code stacks}, as one service uses it.
 *
 * @param ownFunctions null in rows of releases before 0.3
 */
public record StoredStack(
        String service, List<String> frames, @Nullable List<String> ownFunctions) {
    /** Its own functions, innermost first. An older row gets the same rule, on its names alone. */
    public List<String> own(Function<String, Symbol> symbols) {
        return ownFunctions != null ? ownFunctions : ownCode().functionsOf(calls(symbols));
    }

    /** The function that a finding would name. */
    public String function(Function<String, Symbol> symbols) {
        List<String> own = own(symbols);
        String best = own.isEmpty() ? ownCode().functionOf(calls(symbols)) : own.get(0);
        return best != null ? best : symbols.apply(frames.get(0)).name();
    }

    /** Reads each name once, since many stacks share it. */
    public static Function<String, Symbol> symbols() {
        Map<String, Symbol> known = new HashMap<>();
        return frame -> known.computeIfAbsent(frame, unseen -> Symbol.of(frame, ""));
    }

    private OwnCode ownCode() {
        return new OwnCode(service, List.of());
    }

    private CallStack calls(Function<String, Symbol> symbols) {
        return CallStack.of(frames.stream().map(symbols).toList());
    }
}
