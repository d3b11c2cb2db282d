package dev.pollwatch.span;

import dev.pollwatch.segment.ProcessId;
import java.util.List;

/** Finished spans of one process, on their way to the {@code spans} table. */
public record SpanRows(ProcessId process, List<Span> spans) {}
