package dev.pollwatch.bench;

import com.sun.management.OperatingSystemMXBean;
import com.sun.management.ThreadMXBean;
import dev.pollwatch.base.config.AttributeRules;
import dev.pollwatch.base.config.Detail;
import dev.pollwatch.base.config.Settings;
import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.base.io.Locations;
import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.ingest.discovery.Discovery;
import dev.pollwatch.ingest.discovery.DiscoverySettings;
import dev.pollwatch.ingest.load.LoadedSplit;
import dev.pollwatch.ingest.load.SplitLoader;
import dev.pollwatch.ingest.segment.Anomalies;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.ingest.segment.SegmentFate;
import dev.pollwatch.ingest.segment.SegmentSplit;
import dev.pollwatch.job.config.JobSettings;
import dev.pollwatch.job.stages.LocalPipeline;
import dev.pollwatch.rebuild.polls.PollRows;
import dev.pollwatch.rebuild.polls.SampleRows;
import dev.pollwatch.rebuild.requests.SpanRows;
import dev.pollwatch.store.output.RowFile;
import dev.pollwatch.store.parquet.ColumnarFile;
import dev.pollwatch.store.parquet.PollColumns;
import dev.pollwatch.store.parquet.SampleColumns;
import dev.pollwatch.store.parquet.SpanColumns;
import dev.pollwatch.store.parquet.StreamFile;
import dev.pollwatch.store.table.FindingRow;
import dev.pollwatch.store.table.NewStacks;
import dev.pollwatch.store.table.Row;
import dev.pollwatch.store.table.Rows;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.summary.ClosedWindows;
import dev.pollwatch.trace.FallbackTelemetry;
import dev.pollwatch.trace.stack.OwnCode;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.function.Uncheck;
import org.apache.flink.configuration.Configuration;

/**
 * All that a subtask does with a process's segments, without Flink and on one thread. Each lap reads the recording as
 * another host of the same build. CPU time is the whole JVM's, so the collector counts.
 */
public final class WarmChain extends LocalPipeline {
    private static final int WARM_UP_LAPS = 2;
    private static final int LAPS = 3;

    private final ColumnarFile polls = new ColumnarFile(Table.POLLS, nowhere());
    private final ColumnarFile samples = new ColumnarFile(Table.SAMPLES, nowhere());
    private final SpanColumns spans = new SpanColumns(new ColumnarFile(Table.SPANS, nowhere()));
    private final NewStacks stacks = new NewStacks();
    private final Map<Table, RowFile> smallTables = new EnumMap<>(Table.class);
    private final RowFile.Room room = new RowFile.Room();

    private long events;

    private WarmChain(Settings settings) throws IOException {
        super(settings, JobSettings.holdLimits(new Configuration()));
    }

    public static void main(String[] arguments) throws IOException {
        AttributeRules attributes = AttributeRules.keeping(List.of(arguments).subList(1, arguments.length));
        Settings settings =
                new Settings(Settings.DEFAULT.windowNs(), Detail.ALL, Thresholds.DEFAULT, Map.of(), attributes);
        List<SegmentSplit> splits =
                Discovery.planAll(DiscoverySettings.once(List.of(arguments[0]), Scope.ALL, 1 << 30));
        OperatingSystemMXBean jvm = (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        ThreadMXBean thread = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        WarmChain chain = new WarmChain(settings);
        List<Double> cpuNs = new ArrayList<>();
        System.out.println("lap   events  CPU ns  garbage B    (per event)");
        try (SplitLoader loader = new SplitLoader(1 << 30, FallbackTelemetry.off(), attributes)) {
            for (int lap = 1; lap <= WARM_UP_LAPS + LAPS; lap++) {
                long cpuBefore = jvm.getProcessCpuTime();
                long allocatedBefore = thread.getCurrentThreadAllocatedBytes();
                chain.events = 0;

                for (SegmentSplit split : splits) {
                    LoadedSplit loaded = loader.load(split);
                    chain.sendStacks(loaded);
                    loaded.emit(chain::accept);
                }
                for (RowFile file : chain.smallTables.values()) {
                    // One host's rows have no sums to put there.
                    file.finish(Locations.resolve("nowhere"), () -> 0L);
                }
                chain.smallTables.clear();
                double events = (double) chain.events;
                cpuNs.add((jvm.getProcessCpuTime() - cpuBefore) / events);
                System.out.printf(
                        "%3d %7.1fM %7.0f %10.1f%n",
                        lap,
                        events / 1e6,
                        cpuNs.get(lap - 1),
                        (thread.getCurrentThreadAllocatedBytes() - allocatedBefore) / events);
            }
        }
        System.out.printf(
                "median of the last %d laps: %.0f ns%n",
                LAPS, cpuNs.stream().skip(WARM_UP_LAPS).sorted().toList().get(LAPS / 2));
    }

    @Override
    public void polls(PollRows rows) {
        PollColumns.byPartition(rows).forEach(part -> Uncheck.run(() -> PollColumns.write(part, polls)));
    }

    @Override
    public void samples(SampleRows rows) {
        SampleColumns.byPartition(rows).forEach(part -> Uncheck.run(() -> SampleColumns.write(part, samples)));
    }

    @Override
    public void spans(SpanRows rows) {
        SpanColumns.byPartition(rows).forEach(part -> Uncheck.run(() -> spans.write(part)));
    }

    @Override
    public void windows(ClosedWindows closed) {
        closed.windows().forEach(window -> Rows.window(closed.process(), window, this::write));
    }

    @Override
    public void finding(Finding finding) {
        write(FindingRow.of(finding));
    }

    @Override
    public void segment(SegmentFate fate) {
        events += fate.content() == null ? 0 : fate.content().events();
    }

    @Override
    public void anomalies(Anomalies anomalies) {}

    private void sendStacks(LoadedSplit loaded) {
        if (loaded.trace() != null) {
            long offsetNs = loaded.fate().content().clock().offsetNs();
            stacks.in(loaded.trace(), OwnCode.UNNAMED, "", offsetNs)
                    .forEach(some -> some.rows().forEach(this::write));
        }
    }

    private void write(Row row) {
        RowFile file =
                smallTables.computeIfAbsent(row.table(), table -> new RowFile(table, row.partition(), nowhere(), room));
        Uncheck.run(() -> file.add(row));
    }

    private static StreamFile nowhere() {
        return new StreamFile(OutputStream.nullOutputStream());
    }
}
