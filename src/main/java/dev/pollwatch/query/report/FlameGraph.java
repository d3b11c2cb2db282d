package dev.pollwatch.query.report;

import dev.pollwatch.query.Database;
import dev.pollwatch.query.profile.Profile;
import dev.pollwatch.text.Json;
import dev.pollwatch.trace.StackTag;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.commons.lang3.StringUtils;

/**
 * A tree of samples whose first level is the spawn location. Branches too thin to see are cut off,
 * and their samples stay with their caller.
 *
 * @param nodes three numbers per node, parents first: depth, index of its name, samples
 * @param leastSamples the size below which branches were cut off
 */
record FlameGraph(long samples, List<Name> names, List<Long> nodes, long leastSamples) {
    private static final int MAX_NODES = 30_000;
    private static final int MAX_NAME_BYTES = 1_000_000;
    private static final int MAX_NAME_LENGTH = 300;
    private static final int MAX_DEPTH = 256;

    /** {@code own} marks the application's functions. */
    record Name(String text, boolean own) {}

    private record Stack(String origin, List<String> frames, long samples) {}

    static FlameGraph onCpu(Database database) {
        return read(database, "source = 'cpu'");
    }

    /** A context switch outside a poll is nearly always an idle thread going to sleep. */
    static FlameGraph offCpu(Database database) {
        return read(database, "source = 'sched' AND in_poll");
    }

    private static FlameGraph read(Database database, String condition) {
        String sql =
                """
                SELECT %s AS frames, samples, CASE
                  WHEN in_poll THEN coalesce(spawn_loc, '(unknown location)')
                  WHEN on_worker THEN '(workers, outside any poll)'
                  ELSE '(other threads)' END AS origin
                FROM (
                  SELECT stack_id, spawn_loc, in_poll, on_worker, sum(samples) AS samples
                  FROM raw_stack_windows WHERE %s GROUP BY ALL)
                LEFT JOIN stacks USING (stack_id)"""
                        .formatted(Profile.FRAMES, condition);
        Node root = new Node();
        database.forEach(Stack.class, root::add, sql);
        for (long leastSamples = 1; ; leastSamples *= 2) {
            Flattener flat = new Flattener(leastSamples);
            if (flat.addChildren(root, 0)) {
                return new FlameGraph(root.samples, flat.names, flat.nodes, leastSamples);
            }
        }
    }

    private static final class Node {
        private final Map<String, Node> children = new TreeMap<>();
        private long samples;

        void add(Stack stack) {
            samples += stack.samples();
            Node node = child(stack.origin(), stack.samples());
            List<String> frames = stack.frames();
            for (int i = frames.size() - 1; i >= Math.max(0, frames.size() - MAX_DEPTH); i--) {
                node = node.child(frames.get(i), stack.samples());
            }
        }

        private Node child(String name, long added) {
            Node child = children.computeIfAbsent(name, ignored -> new Node());
            child.samples += added;
            return child;
        }
    }

    private static final class Flattener {
        private final long leastSamples;
        private final Map<String, Integer> indexes = new HashMap<>();
        private final List<Name> names = new ArrayList<>();
        private final List<Long> nodes = new ArrayList<>();
        private long nameBytes;

        Flattener(long leastSamples) {
            this.leastSamples = leastSamples;
        }

        /** Returns false as soon as the graph is too large for the page. */
        boolean addChildren(Node parent, long depth) {
            for (Map.Entry<String, Node> entry : parent.children.entrySet()) {
                Node child = entry.getValue();
                if (child.samples < leastSamples) {
                    continue;
                }
                Collections.addAll(
                        nodes,
                        depth,
                        (long) indexes.computeIfAbsent(entry.getKey(), this::addName),
                        child.samples);
                if (nodes.size() > 3 * MAX_NODES
                        || nameBytes > MAX_NAME_BYTES
                        || !addChildren(child, depth + 1)) {
                    return false;
                }
            }
            return true;
        }

        private int addName(String frame) {
            Name name =
                    new Name(
                            StringUtils.abbreviateMiddle(frame, "…", MAX_NAME_LENGTH),
                            StackTag.isApplication(frame));
            names.add(name);
            nameBytes += Json.compact(name).length();
            return names.size() - 1;
        }
    }
}
