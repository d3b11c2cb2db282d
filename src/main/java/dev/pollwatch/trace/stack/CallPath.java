package dev.pollwatch.trace.stack;

import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The service's own part of a stack, up to the future that made the call.
 *
 * @param functions innermost first, and never empty
 * @param entry the synchronous function that the future called, or else the future itself. All
 *     samples of one slow call share it, wherever inside that call they fall
 * @param beneath the library function that the innermost one called
 */
public record CallPath(List<String> functions, String entry, @Nullable String beneath) {
    private static final int MAX_SHOWN = 4;

    public String function() {
        return functions.get(0);
    }

    /**
     * As in {@code etag from render from search}, without modules, and the middle of a long path.
     */
    public String text() {
        List<String> shown = functions;
        if (shown.size() > MAX_SHOWN) {
            int size = shown.size();
            shown = List.of(shown.get(0), shown.get(1), shown.get(size - 2), shown.get(size - 1));
        }
        return shown.stream().map(CallPath::withoutModules).collect(Collectors.joining(" from "));
    }

    /** Keeps a method's type, since {@code new} or {@code poll} alone says nothing. */
    private static String withoutModules(String function) {
        return function.replaceFirst("^(…?[a-z_0-9]*::)++", "");
    }
}
