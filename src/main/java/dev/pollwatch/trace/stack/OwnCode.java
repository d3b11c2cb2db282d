package dev.pollwatch.trace.stack;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Tells a service's own frames from those of its dependencies.
 *
 * <p>A source path settles it. Without debug information a crate is the service's if something
 * names it, such as the service itself or a span's target, or if it is the outermost in a whole
 * stack apart from the frameworks. A workspace's other crates are known by their shared prefix.
 */
public final class OwnCode {
    /** Goes by the stack alone. */
    public static final OwnCode UNNAMED = likely(List.of());

    /**
     * Unrelated crates begin with these words, as {@code tokio_postgres} and {@code tokio_chat}.
     */
    private static final Set<String> COMMON_PREFIXES =
            Set.of(
                    "actix", "async", "aws", "axum", "http", "hyper", "serde", "tokio", "tonic",
                    "tower");

    private final Set<String> crates;
    private final boolean exact;

    private OwnCode(Collection<String> names, boolean exact) {
        this.crates =
                names.stream().map(name -> name.replace('-', '_')).collect(Collectors.toSet());
        this.exact = exact;
    }

    /** These crates and no others. */
    public static OwnCode exactly(Collection<String> crates) {
        return new OwnCode(crates, true);
    }

    /** Names that are probably those of own crates. */
    public static OwnCode likely(Collection<String> names) {
        return new OwnCode(names, false);
    }

    /** Null if the stack has no frame of the service's, or was cut too short to tell. */
    public @Nullable CallPath pathOf(CallStack stack) {
        String guess = stack.isWhole() ? outermostUnknown(stack) : null;
        return path(stack, guess);
    }

    /**
     * The best name for a stack that has no {@linkplain #pathOf path}: that of a task which runs
     * only a library's code, or of a stack that was cut short.
     */
    public @Nullable CallPath fallbackOf(CallStack stack) {
        CallPath path = exact ? null : path(stack, outermostUnknown(stack));
        if (path != null || stack.frames().isEmpty()) {
            return path;
        }
        String innermost = stack.frames().get(0).name();
        return new CallPath(List.of(innermost), innermost, null);
    }

    /** The one name that says most about a stack. Null if it has no application code. */
    public @Nullable String functionOf(CallStack stack) {
        CallPath path = pathOf(stack);
        path = path != null ? path : fallbackOf(stack);
        return path != null ? path.function() : null;
    }

    /** Tells which of a stack's symbols, leaf first, are the service's own. */
    public Predicate<Symbol> ownIn(List<Symbol> symbols) {
        String guess = exact ? null : outermostUnknown(CallStack.of(symbols));
        return symbol -> symbol.isApplication() && isOwn(Frame.of(symbol, false), guess);
    }

    private @Nullable CallPath path(CallStack stack, @Nullable String guess) {
        List<String> functions = new ArrayList<>();
        String entry = null;
        String beneath = null;
        for (Frame frame : stack.frames()) {
            boolean own = isOwn(frame, guess);
            if (own) {
                functions.add(frame.name());
                entry = entry == null || !frame.async() ? frame.name() : entry;
            } else if (entry == null) {
                beneath = frame.name();
            }
            if (entry != null && frame.async()) {
                break;
            }
        }
        return entry == null ? null : new CallPath(List.copyOf(functions), entry, beneath);
    }

    private boolean isOwn(Frame frame, @Nullable String guess) {
        String crate = frame.crate();
        if (exact) {
            return crates.contains(crate)
                    || (crate.isEmpty() && frame.source() == Frame.Source.OWN);
        }
        return switch (frame.source()) {
            case OWN -> true;
            case LIBRARY -> false;
            case UNKNOWN ->
                    (guess != null && areRelated(crate, guess))
                            || crates.stream().anyMatch(own -> areRelated(crate, own));
        };
    }

    /** No guess is needed where source paths show own code. */
    private static @Nullable String outermostUnknown(CallStack stack) {
        String crate = null;
        for (Frame frame : stack.frames()) {
            if (frame.source() == Frame.Source.OWN) {
                return null;
            } else if (frame.source() == Frame.Source.UNKNOWN) {
                crate = frame.crate();
            }
        }
        return crate;
    }

    /** As {@code shop}, {@code shop_api} and {@code shop_db} are. */
    private static boolean areRelated(String crate, String other) {
        String prefix = firstWord(crate);
        return crate.equals(other)
                || (prefix.equals(firstWord(other)) && !COMMON_PREFIXES.contains(prefix));
    }

    private static String firstWord(String crate) {
        int end = crate.indexOf('_', 1);
        return end < 0 ? crate : crate.substring(0, end);
    }
}
