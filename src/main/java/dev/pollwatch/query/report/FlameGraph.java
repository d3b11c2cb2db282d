package dev.pollwatch.query.report;

import dev.pollwatch.base.text.Json;
import dev.pollwatch.base.text.ShortNames;
import dev.pollwatch.query.Database;
import dev.pollwatch.query.StoredStack;
import dev.pollwatch.query.profile.Profile;
import dev.pollwatch.trace.stack.Symbol;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * A tree of stacks under their service, spawn location and route. Branches too thin to see are cut off, and their
 * weight stays with their caller.
 *
 * @param total the weight of all stacks: samples, nanoseconds or bytes
 * @param nodes four numbers per node, parents first: depth, index of its name, weight, and the weight that it is
 *     compared with
 * @param least the weight below which branches were cut off
 */
public record FlameGraph(long total, List<Name> names, List<Long> nodes, long least) {
    private static final int MAX_NODES = 30_000;
    private static final int MAX_NAME_BYTES = 1_000_000;
    private static final int MAX_NAME_LENGTH = 300;
    private static final int MAX_DEPTH = 256;
    private static final int NUMBERS_PER_NODE = 4;

    /** SQL for where a row of {@code stack_windows} comes from. */
    public static final String LOCATION = """
            CASE WHEN in_poll THEN coalesce(spawn_loc, '(unknown location)')
              WHEN on_worker THEN '(workers, outside any poll)' ELSE '(other threads)' END""";

    enum Role {
        SERVICE,
        LOCATION,
        ROUTE,
        OWN,
        LIBRARY
    }

    record Name(String text, Role role) {}

    private record Stack(
            String service,
            @Nullable String location,
            @Nullable String route,
            List<String> frames,
            @Nullable List<String> ownFunctions,
            long weight,
            long baseline) {}

    /**
     * Draws the rows of a query. They have a {@code service}, {@code location}, {@code route}, {@code stack_id},
     * {@code weight} and {@code baseline}.
     */
    public static FlameGraph read(Database database, String rows) {
        Node root = new Node();
        Function<String, Symbol> symbols = StoredStack.symbols();
        database.forEach(
                Stack.class,
                stack -> root.add(path(stack, symbols), stack),
                "SELECT * EXCLUDE (frames), %s AS frames FROM (%s) LEFT JOIN stacks USING (stack_id) ORDER BY service, location, route, stack_id"
                        .formatted(Profile.FRAMES, rows));
        for (long least = 1; ; least *= 2) {
            Flattener flat = new Flattener(least);
            if (flat.addChildren(root, 0)) {
                return new FlameGraph(root.weight, flat.names, flat.nodes, least);
            }
        }
    }

    private static List<Name> path(Stack stack, Function<String, Symbol> symbols) {
        List<Name> path = new ArrayList<>(List.of(new Name(stack.service(), Role.SERVICE)));
        if (stack.location() != null) {
            path.add(new Name(ShortNames.location(stack.location()), Role.LOCATION));
        }
        if (stack.route() != null) {
            path.add(new Name(stack.route(), Role.ROUTE));
        }
        List<String> own = new StoredStack(stack.service(), stack.frames(), stack.ownFunctions()).own(symbols);
        List<String> leafFirst =
                stack.frames().stream().map(symbols).map(Symbol::name).toList();
        for (int i = leafFirst.size() - 1; i >= 0; i--) {
            String name = leafFirst.get(i);
            // A function and its closures have one short name.
            if (i == 0 || !name.equals(leafFirst.get(i - 1))) {
                path.add(new Name(name, own.contains(name) ? Role.OWN : Role.LIBRARY));
            }
        }
        return path.subList(0, Math.min(path.size(), MAX_DEPTH));
    }

    private static final class Node {
        private final Map<Name, Node> children = new LinkedHashMap<>();
        private long weight;
        private long baseline;

        void add(List<Name> path, Stack stack) {
            weight += stack.weight();
            Node node = this;
            for (Name name : path) {
                node = node.children.computeIfAbsent(name, unseen -> new Node());
                node.weight += stack.weight();
                node.baseline += stack.baseline();
            }
        }
    }

    private static final class Flattener {
        private final long least;
        private final Map<Name, Integer> indexes = new HashMap<>();
        private final List<Name> names = new ArrayList<>();
        private final List<Long> nodes = new ArrayList<>();
        private long nameBytes;

        Flattener(long least) {
            this.least = least;
        }

        /** Returns false as soon as the graph is too large for the page. */
        boolean addChildren(Node parent, long depth) {
            for (Map.Entry<Name, Node> entry : parent.children.entrySet()) {
                Node child = entry.getValue();
                if (Math.max(child.weight, child.baseline) < least) {
                    continue;
                }
                long name = indexes.computeIfAbsent(entry.getKey(), this::addName);
                Collections.addAll(nodes, depth, name, child.weight, child.baseline);
                if (nodes.size() > NUMBERS_PER_NODE * MAX_NODES
                        || nameBytes > MAX_NAME_BYTES
                        || !addChildren(child, depth + 1)) {
                    return false;
                }
            }
            return true;
        }

        private int addName(Name whole) {
            Name name = new Name(StringUtils.abbreviateMiddle(whole.text(), "…", MAX_NAME_LENGTH), whole.role());
            names.add(name);
            nameBytes += Json.compact(name).length();
            return names.size() - 1;
        }
    }
}
