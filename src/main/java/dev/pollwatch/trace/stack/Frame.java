package dev.pollwatch.trace.stack;

/**
 * A Rust function in a stack, outside the standard library.
 *
 * @param name without type arguments and closures
 * @param crate empty if neither the symbol nor its file tells
 * @param async whether it is a future's body or {@code poll}, and so no part of a synchronous call
 */
record Frame(String name, String crate, Source source, boolean async) {
    /** Whose code it is, as far as the frame alone can say. */
    enum Source {
        /** Its file is in no registry, checkout of Cargo's or vendored folder. */
        OWN,
        LIBRARY,
        /** The binary has no debug information, and the crate is not a well-known one. */
        UNKNOWN
    }

    static Frame of(Symbol symbol, boolean async) {
        Source source = switch (symbol.layer()) {
            case OWN -> Source.OWN;
            case UNKNOWN -> Source.UNKNOWN;
            default -> Source.LIBRARY;
        };
        return new Frame(symbol.name(), symbol.crate(), source, async);
    }

    Frame withAsync(boolean isAsync) {
        return new Frame(name, crate, source, isAsync);
    }
}
