package dev.pollwatch.diagnose;

import dev.pollwatch.base.text.ShortNames;
import dev.pollwatch.trace.StackTag;
import dev.pollwatch.trace.stack.CallPath;
import dev.pollwatch.trace.stack.CallStack;
import dev.pollwatch.trace.stack.OwnCode;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * The code that a finding points at.
 *
 * @param leaf the system call or other innermost function that most samples share
 * @param culprit what else is behind it: a lock's holder, or the polls that delayed others
 */
public record Suspect(
        @Nullable String route,
        @Nullable CallPath path,
        @Nullable String leaf,
        @Nullable String stackId,
        @Nullable String culprit) {
    static final Suspect NONE = new Suspect(null, null, null, null, null);

    /** Lets stacks vote, by function and not as wholes, since deep stacks nearly all differ. */
    static Suspect of(Map<StackTag, Long> stacks, @Nullable String route, OwnCode own) {
        Map<StackTag, CallPath> paths = pathsOf(stacks, own::pathOf);
        if (paths.isEmpty()) {
            paths = pathsOf(stacks, own::fallbackOf);
        }
        Votes<CallPath> votes = new Votes<>();
        paths.forEach((stack, path) -> votes.add(path, stacks.getOrDefault(stack, 0L)));
        CallPath shared = votes.isEmpty() ? null : sharedPath(votes);

        Votes<String> ids = new Votes<>();
        Votes<String> leaves = new Votes<>();
        for (Map.Entry<StackTag, Long> stack : stacks.entrySet()) {
            CallPath path = paths.get(stack.getKey());
            if (shared == null
                    || (path != null && path.functions().containsAll(shared.functions()))) {
                ids.add(stack.getKey().id(), stack.getValue());
                leaves.add(stack.getKey().calls().leaf(), stack.getValue());
            }
        }
        return new Suspect(route, shared, leaves.majority(), ids.winner(), null);
    }

    public @Nullable String function() {
        return path == null ? null : path.function();
    }

    public @Nullable String callPath() {
        return path == null ? null : path.text();
    }

    Suspect withCulprit(@Nullable String name) {
        return new Suspect(route, path, leaf, stackId, name);
    }

    /** Such as {@code " in /cart"}, or nothing. */
    String inRoute() {
        return route == null ? "" : " in " + ShortNames.route(route);
    }

    /** Such as {@code " in shop::etag (from render from search)"}, or nothing. */
    String inFunction() {
        if (path == null) {
            return "";
        }
        String callers = StringUtils.substringAfter(path.text(), " from ");
        return " in " + path.function() + (callers.isEmpty() ? "" : " (from " + callers + ")");
    }

    private static Map<StackTag, CallPath> pathsOf(
            Map<StackTag, Long> stacks, Function<CallStack, @Nullable CallPath> reader) {
        Map<StackTag, CallPath> paths = new LinkedHashMap<>();
        for (StackTag stack : stacks.keySet()) {
            CallPath path = reader.apply(stack.calls());
            if (path != null) {
                paths.put(stack, path);
            }
        }
        return paths;
    }

    /** Of the commonest entry's paths, the functions that more than half go through. */
    private static CallPath sharedPath(Votes<CallPath> all) {
        String entry = Objects.requireNonNull(all.map(CallPath::entry).winner());
        Votes<CallPath> paths = all.filter(path -> path.entry().equals(entry));
        Predicate<String> isShared =
                function ->
                        paths.filter(path -> path.functions().contains(function)).total() * 2
                                > paths.total();
        List<String> shared =
                paths.candidates().stream()
                        .map(path -> path.functions().stream().filter(isShared).distinct().toList())
                        .max(Comparator.comparingInt(List::size))
                        .orElseThrow();
        Votes<String> beneath =
                paths.map(path -> path.function().equals(shared.get(0)) ? path.beneath() : null);
        String call = beneath.majority();
        return new CallPath(
                shared,
                entry,
                call != null
                        ? call
                        : beneath.map(name -> StringUtils.substringBefore(name, "::")).majority());
    }
}
