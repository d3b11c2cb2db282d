package dev.pollwatch.ingest.discovery;

import dev.pollwatch.base.config.AttributeRules;
import dev.pollwatch.base.config.Settings;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.ingest.ledger.Entries;
import dev.pollwatch.ingest.ledger.Ledger;
import dev.pollwatch.ingest.ledger.LedgerFiles;
import dev.pollwatch.ingest.load.SplitLoader;
import dev.pollwatch.ingest.segment.Ending;
import dev.pollwatch.ingest.segment.Segment;
import dev.pollwatch.ingest.segment.SegmentFate;
import dev.pollwatch.ingest.segment.SegmentSplit;
import dev.pollwatch.job.config.JobSettings;
import dev.pollwatch.job.config.PollwatchOptions;
import dev.pollwatch.store.output.LedgerImport;
import dev.pollwatch.store.table.Rows;
import dev.pollwatch.trace.FallbackTelemetry;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.configuration.Configuration;

/** Drives a {@link Discovery} with the default options, by a clock that the test moves. */
final class Following {
    /** 2026-06-01T12:00:00Z. */
    static final long START_MS = 1_780_315_200_000L;

    final List<SegmentSplit> splits = new ArrayList<>();
    long nowMs = START_MS;
    Discovery discovery;

    int mostFiles = NewFiles.MOST_FILES;
    private final Object input;
    private final Ledger.Source ledger;
    private DiscoverySettings settings;
    private long checkpointMs = Long.MIN_VALUE;
    private int committed;

    /** Options are keys and values in turn. */
    Following(Object input, String... given) {
        this(input, Ledger.Source.EMPTY, given);
    }

    Following(Object input, Ledger.Source ledger, String... given) {
        this.input = input;
        this.ledger = ledger;
        configure(given);
        discovery = start();
    }

    /** The options of the next {@link #restore}. */
    void configure(String... given) {
        Configuration options = new Configuration();
        options.set(PollwatchOptions.INPUT, List.of(input.toString()));
        options.set(PollwatchOptions.OUTPUT, "unused");
        for (int i = 0; i < given.length; i += 2) {
            options.setString(given[i], given[i + 1]);
        }
        settings = JobSettings.of(options, true, false).discovery();
    }

    private Discovery start() {
        long sinceMs = START_MS - settings.initialAge().toMillis();
        return new Discovery(
                settings, settings.scope().hasFrom() ? Horizon.ALL : new Horizon(sinceMs, sinceMs), ledger, mostFiles);
    }

    /** Reads what has been planned since the last time, and enters it in the ledger. */
    void commit() throws IOException {
        Entries entries = new Entries();
        try (SplitLoader loader = new SplitLoader(1 << 30, FallbackTelemetry.off(), AttributeRules.DEFAULT)) {
            for (SegmentSplit split : splits.subList(committed, splits.size())) {
                SegmentFate report = loader.load(split).fate();
                if (report != null && !report.repeated()) {
                    LedgerImport.add(Rows.segment(report, Settings.DEFAULT), entries);
                }
            }
        }
        ((LedgerFiles) ledger).add(entries);
        committed = splits.size();
        checkpointMs = nowMs;
    }

    /** Lists once, some seconds later, and describes the splits that follow. */
    List<String> after(long seconds) throws IOException {
        nowMs += seconds * 1000;
        List<SegmentSplit> planned = discovery.apply(discovery.list(nowMs, checkpointMs));
        splits.addAll(planned);
        return planned.stream().map(Following::describe).toList();
    }

    /** Lists at the default interval, for as long as a sweep takes. */
    List<String> sweep() throws IOException {
        List<String> planned = new ArrayList<>();
        for (int listing = 0; listing < 30; listing++) {
            planned.addAll(after(2));
        }
        return planned;
    }

    byte[] snapshot() {
        WireWriter out = new WireWriter();
        discovery.write(out);
        return out.toByteArray();
    }

    void restore(byte[] snapshot) {
        WireReader in = new WireReader(snapshot);
        discovery = start();
        discovery.restore(in);
        in.finish();
    }

    private static String describe(SegmentSplit split) {
        Segment segment = split.segment();
        String ending = split.ending() == Ending.NONE ? "" : " " + split.ending();
        return segment == null
                ? ending.strip()
                : segment.process().host() + " " + segment.index() + " " + split.verdict() + ending;
    }
}
