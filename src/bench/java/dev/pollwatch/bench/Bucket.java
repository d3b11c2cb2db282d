package dev.pollwatch.bench;

import dev.pollwatch.ingest.discovery.Discovery;
import dev.pollwatch.ingest.discovery.DiscoverySettings;
import dev.pollwatch.ingest.discovery.Horizon;
import dev.pollwatch.ingest.ledger.Ledger;
import dev.pollwatch.job.config.JobSettings;
import dev.pollwatch.support.Launched;
import dev.pollwatch.support.SlowS3;
import dev.pollwatch.support.ToyHost;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.plugin.PluginUtils;

/** What a watch asks of S3, through the real plugin and a server that takes 25 ms a request. */
public final class Bucket {
    private static final Duration DELAY = Duration.ofMillis(25);
    private static final String INPUT = "s3://fleet/traces";
    private static final long MINUTE_MS = 60_000;

    private Bucket() {}

    /** Takes {@code sweep HOSTS SERVICES}, or {@code quiet SCRATCH LAUNCHER...}. */
    public static void main(String[] arguments) throws Exception {
        if (arguments[0].equals("sweep")) {
            sweep(Integer.parseInt(arguments[1]), Integer.parseInt(arguments[2]));
        } else {
            quiet(Path.of(arguments[1]), List.of(arguments).subList(2, arguments.length));
        }
        System.exit(0);
    }

    /** Times how long a listing loop takes to find an upload in each minute that it sweeps. */
    private static void sweep(int hosts, int services) throws Exception {
        try (SlowS3 s3 = new SlowS3(DELAY)) {
            long startMs = System.currentTimeMillis();
            for (int host = 0; host < hosts; host++) {
                upload(s3, "service-" + host % services, "host-" + host, startMs, 360);
            }
            Configuration options = Configuration.fromMap(s3.options());
            FileSystem.initialize(options, PluginUtils.createPluginManagerFromRootFolder(options));
            options.setString("pollwatch.input", INPUT);
            options.setString("pollwatch.output", "unused");
            DiscoverySettings settings = JobSettings.of(options, true, false).discovery();
            long sinceMs = System.currentTimeMillis() - settings.initialAge().toMillis();
            Discovery discovery = new Discovery(settings, new Horizon(sinceMs, sinceMs), Ledger.Source.EMPTY);
            long beganMs = System.currentTimeMillis();
            discovery.apply(discovery.list(beganMs, 0));
            System.out.printf(
                    "first listing, of %d keys: %d s%n", hosts * 360, (System.currentTimeMillis() - beganMs) / 1000);

            beganMs = System.currentTimeMillis();
            int awaited = 0;
            for (int minutes = 20; minutes < 350; minutes++, awaited++) {
                ToyHost late = new ToyHost(
                        "service-" + minutes % services,
                        "late-" + minutes,
                        "boot-1",
                        startMs - minutes * MINUTE_MS,
                        Duration.ofMinutes(1));
                s3.put("traces/" + late.key(0), late.segment(0), beganMs);
            }
            s3.listings.set(0);
            while (awaited > 0) {
                Thread.sleep(settings.interval().toMillis());
                awaited -= (int) discovery.apply(discovery.list(System.currentTimeMillis(), 0)).stream()
                        .filter(split -> split.file() != null)
                        .count();
            }
            long tookMs = System.currentTimeMillis() - beganMs;
            System.out.printf("sweep: round in %d s, with %d listing requests%n", tookMs / 1000, s3.listings.get());
        }
    }

    /** Counts a minute's requests of each launcher, all at once, for one host with a day behind it. */
    private static void quiet(Path scratch, List<String> launchers) throws Exception {
        List<SlowS3> servers = new ArrayList<>();
        List<Launched> watches = new ArrayList<>();
        try {
            for (String launcher : launchers) {
                SlowS3 s3 = new SlowS3(DELAY);
                upload(s3, "shop", "web-1", System.currentTimeMillis(), 24 * 60);
                List<String> command = new ArrayList<>(List.of(
                        launcher,
                        "watch",
                        INPUT,
                        "--out",
                        scratch.resolve("quiet-" + servers.size()).toString()));
                s3.options().forEach((key, value) -> command.add("-D" + key + "=" + value));
                servers.add(s3);
                watches.add(new Launched(command));
            }
            Thread.sleep(35_000);
            List<Long> before = servers.stream()
                    .map(s3 -> s3.listings.get() + s3.others.get())
                    .toList();
            Thread.sleep(MINUTE_MS);
            for (int i = 0; i < servers.size(); i++) {
                SlowS3 s3 = servers.get(i);
                System.out.printf(
                        "%s: %d requests a minute%n%s",
                        launchers.get(i),
                        s3.listings.get() + s3.others.get() - before.get(i),
                        watches.get(i).err());
            }
        } finally {
            for (Launched watch : watches) {
                watch.close();
            }
            servers.forEach(SlowS3::close);
        }
    }

    /** All look too old for a watch to read, so that only listing is measured. */
    private static void upload(SlowS3 s3, String service, String name, long nowMs, int minutes) throws IOException {
        ToyHost host = new ToyHost(service, name, "boot-1", nowMs - minutes * MINUTE_MS, Duration.ofMinutes(1));
        byte[] segment = host.segment(0);
        for (int index = 0; index < minutes; index++) {
            s3.put("traces/" + host.key(index), segment, nowMs - 60 * MINUTE_MS);
        }
    }
}
