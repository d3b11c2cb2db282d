package dev.pollwatch.rebuild.requests;

import dev.pollwatch.ingest.segment.ProcessId;
import java.util.List;

/** Finished spans of one process, on their way to the {@code spans} table. */
public record SpanRows(ProcessId process, List<Span> spans) {}
