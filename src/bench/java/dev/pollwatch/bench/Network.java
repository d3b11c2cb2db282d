package dev.pollwatch.bench;

import dev.pollwatch.support.OutputDigest;
import dev.pollwatch.support.TestCluster;
import java.nio.file.Path;

/** What a backfill on a MiniCluster sends between its tasks, by Flink's own metrics. */
public final class Network {
    private Network() {}

    public static void main(String[] arguments) throws Exception {
        Path out = Path.of(arguments[1]);
        try (TestCluster cluster = new TestCluster()) {
            TestCluster.Job job = cluster.backfill(Path.of(arguments[0]), out);
            job.finish();
            double events = Double.parseDouble(
                    OutputDigest.query(out, "SELECT sum(events) FROM segments").get(0));
            System.out.printf("%,d bytes, %.2f an event%n", job.networkBytes(), job.networkBytes() / events);
        }
    }
}
