package dev.pollwatch.rebuild.requests;

import dev.pollwatch.base.config.AttributeRules;
import dev.pollwatch.base.wire.WireException;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.summary.Role;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Spans in state, each with its ancestors. In memory a span points to its parent, and in bytes it has that one's id.
 */
final class SpanGraph {
    private final AttributeRules rules;
    private final SortedMap<Long, Span> byId = new TreeMap<>();

    SpanGraph(AttributeRules rules) {
        this.rules = rules;
    }

    static void write(List<Span> spans, WireWriter out) {
        SortedMap<Long, Span> all = new TreeMap<>();
        for (Span span : spans) {
            Span one = span;
            while (one != null && all.put(one.id, one) == null) {
                one = one.parent;
            }
        }
        out.list(
                all.values(),
                (Span span, WireWriter to) -> to.value(span)
                        .i64(span.parent == null ? 0 : span.parent.id)
                        .flag(span.owner == span));
    }

    List<Span> read(WireReader in, boolean format2) {
        return in.list(from -> format2 ? readFormat2(from) : readLinked(from));
    }

    Span get(long id) {
        Span span = byId.get(id);
        if (span == null) {
            throw new WireException("found a reference to the unknown span " + id);
        }
        return span;
    }

    /** In the order in which they began. */
    Collection<Span> all() {
        return byId.values();
    }

    /** A row that was held back. The rules about attributes may have changed since it was stored. */
    static Span readRow(WireReader in, AttributeRules rules) {
        Span span = readOne(in, rules);
        if (span.role == null) {
            span.role = Role.ofFormat2(span.parentId != 0);
            span.endNs = span.closedNs;
        }
        return span;
    }

    private static Span readOne(WireReader in, AttributeRules rules) {
        Span span = in.value(Span.class);
        span.label = span.label.under(rules);
        span.lastSeenLabel = span.label;
        return span;
    }

    private Span readLinked(WireReader in) {
        Span span = readOne(in, rules);
        long parentId = in.i64();
        span.adoptBy(parentId == 0 ? null : get(parentId), span.startNs);
        span.owner = in.flag() || span.parent == null ? span : span.parent.owner;
        byId.put(span.id, span);
        return span;
    }

    /** Release 0.2 kept only the ids and names of a span's parent and request, which may have closed. */
    private Span readFormat2(WireReader in) {
        Span span = readOne(in, rules);
        if (span.parentId != 0) {
            Span request = standIn(span.requestId, span.requestName, span, null);
            span.adoptBy(standIn(span.parentId, Objects.requireNonNull(span.parentName), span, request), span.startNs);
        }
        // Nor did it know how a span began.
        span.inFirstPoll = span.parentId == 0 && !span.isSingleEvent();
        byId.put(span.id, span);
        return span;
    }

    /** What is known of a span that has no row to come. */
    private Span standIn(long id, String name, Span child, @Nullable Span parent) {
        return byId.computeIfAbsent(id, unseen -> {
            Span span = new Span(id, 0, child.startNs, child.offsetNs, child.taskId, name, child.label);
            span.route = child.route;
            span.closedNs = child.startNs;
            span.lost = true;
            span.adoptBy(parent, child.startNs);
            return span;
        });
    }
}
