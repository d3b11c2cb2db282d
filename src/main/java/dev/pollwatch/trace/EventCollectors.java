package dev.pollwatch.trace;

/** Which collector takes which schema. A new kind of event begins with a line here. */
final class EventCollectors {
    private EventCollectors() {}

    static EventCollector of(EventReader reader, Scan scan) {
        return switch (reader.schema.name()) {
            case "PollStartEvent" -> new TimelineCollector(EventBlock.POLL_START, reader, scan);
            case "PollEndEvent" -> new TimelineCollector(EventBlock.POLL_END, reader, scan);
            case "WorkerParkEvent" -> new TimelineCollector(EventBlock.PARK, reader, scan);
            case "WorkerUnparkEvent" -> new TimelineCollector(EventBlock.UNPARK, reader, scan);
            case "TaskSpawnEvent" -> new TimelineCollector(EventBlock.SPAWN, reader, scan);
            case "TaskTerminateEvent" -> new TimelineCollector(EventBlock.TERMINATE, reader, scan);
            case "WakeEventEvent" -> new TimelineCollector(EventBlock.WAKE, reader, scan);
            case "QueueSampleEvent", "RuntimeMetricsEvent" -> new TimelineCollector(EventBlock.QUEUE, reader, scan);
            case "CpuSampleEvent", "CpuSample" -> scan.samples.collector(reader);
            case "SymbolTableEntry" -> Descriptions.symbols(reader, scan);
            case "ClockSyncEvent" -> Descriptions.clockSyncs(reader, scan);
            case "SegmentMetadataEvent" -> Descriptions.metadata(reader, scan);
            case "AllocEvent" -> ProfileCollectors.allocations(reader, scan);
            case "FreeEvent" -> ProfileCollectors.frees(reader, scan);
            case "MemoryProfileOverflowEvent" -> ProfileCollectors.memoryOverflows(reader, scan);
            case "TaskDumpEvent" -> ProfileCollectors.taskDumps(reader, scan);
            case "ProcessResourceUsageEvent" -> ProfileCollectors.resourceUsage(reader, scan);
            case "TcpAcceptQueueEvent" -> ProfileCollectors.acceptQueues(reader, scan);
            default -> SpanCollector.of(reader, scan);
        };
    }
}
