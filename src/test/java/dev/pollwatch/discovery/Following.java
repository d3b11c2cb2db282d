package dev.pollwatch.discovery;

import dev.pollwatch.job.config.JobSettings;
import dev.pollwatch.job.config.PollwatchOptions;
import dev.pollwatch.ledger.Ledger;
import dev.pollwatch.segment.Ending;
import dev.pollwatch.segment.Segment;
import dev.pollwatch.segment.SegmentSplit;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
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

    private final DiscoverySettings settings;
    private final Ledger.Source ledger;

    /** Options are keys and values in turn. */
    Following(Object input, String... given) {
        this(Ledger.Source.EMPTY, input, given);
    }

    Following(Ledger.Source ledger, String input) {
        this(ledger, input, new String[0]);
    }

    private Following(Ledger.Source ledger, Object input, String[] given) {
        this.ledger = ledger;
        Configuration options = new Configuration();
        options.set(PollwatchOptions.INPUT, List.of(input.toString()));
        options.set(PollwatchOptions.OUTPUT, "unused");
        for (int i = 0; i < given.length; i += 2) {
            options.setString(given[i], given[i + 1]);
        }
        settings = JobSettings.of(options, true, false).discovery();
        discovery = new Discovery(settings, ledger);
    }

    /** Lists once, some seconds later, and describes the splits that follow. */
    List<String> after(long seconds) throws IOException {
        nowMs += seconds * 1000;
        List<SegmentSplit> planned = discovery.apply(discovery.list(nowMs));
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
        discovery = new Discovery(settings, ledger);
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
