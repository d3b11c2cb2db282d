package dev.pollwatch.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.query.Database;
import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.FileEventKiller;
import dev.pollwatch.support.Launched;
import dev.pollwatch.support.OutputDigest;
import dev.pollwatch.support.SmallFleet;
import dev.pollwatch.support.StallingDisk;
import dev.pollwatch.support.TestCluster;
import dev.pollwatch.support.ToyHost;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/**
 * Kills the real commands after a seeded number of their changes to the output. {@code bench/kills} asks for more
 * kills. A command that ends before its kill is checked too, but does not count.
 */
@EnabledOnOs(value = OS.LINUX, disabledReason = "elsewhere Java learns of file events too late")
@Tag("slow")
class KillTest {
    private static final int KILLS = Integer.getInteger("pollwatch.test.kills", 2);
    private static final int MOST_ROUNDS = 3 * KILLS + 5;

    private final SplittableRandom random = new SplittableRandom(Long.getLong("pollwatch.test.seed", 1));

    @TempDir
    Path folder;

    /** The real command, which dies before it commits its Nth file. A signal would come too late. */
    public static final class HaltsInCommit {
        private HaltsInCommit() {}

        public static void main(String[] arguments) {
            AtomicInteger left = new AtomicInteger(Integer.parseInt(arguments[0]));
            StallingDisk.PERMITS.release(Integer.MAX_VALUE);
            StallingDisk.beforeCommit = () -> {
                if (left.decrementAndGet() <= 0) {
                    Runtime.getRuntime().halt(FileEventKiller.KILLED);
                }
            };
            Main.main(Arrays.copyOfRange(arguments, 1, arguments.length));
        }
    }

    @Test
    void compactBesideAWatchAndAReader() throws Exception {
        Path in = Files.createDirectory(folder.resolve("in"));
        Path out = folder.resolve("out");
        Instant pastHour = Instant.now().truncatedTo(ChronoUnit.HOURS).minus(Duration.ofHours(3));
        try (TestCluster cluster = new TestCluster();
                TestCluster.Job watch =
                        cluster.watch(in, out, "pollwatch.from=" + pastHour, "pollwatch.watch.flush-after=100ms")) {
            int hosts = 0;
            while (hosts < 2) {
                addHost(in, hosts++, pastHour);
                int added = hosts;
                watch.commitUntil(
                        "the host has its rows",
                        () -> OutputDigest.count(out, Table.POLLS) > 0
                                && sums(out, added).equals(expected(added)));
            }
            int kills = 0;
            int reads = 0;
            for (int round = 0; kills < KILLS; round++) {
                assertThat(round).as("rounds for %d kills", kills).isLessThan(MOST_ROUNDS);
                int settled = hosts;
                // Each merge makes a draft, renames it, and deletes at least two files.
                int point = 1 + random.nextInt(20);
                try (FileEventKiller killer = new FileEventKiller(out);
                        Launched compact = Launched.pollwatch("compact", out)) {
                    killer.kill(
                            compact,
                            point,
                            (name, came) -> name.contains("sorted-") || (!came && name.startsWith("part-")));
                    addHost(in, hosts++, pastHour);
                    for (; compact.isAlive(); reads++) {
                        watch.checkpoint();
                        assertThat(sums(out, settled)).as("beside compact").isEqualTo(expected(settled));
                    }
                    kills += wasKilled(compact) ? 1 : 0;
                }
                assertThat(sums(out, settled)).as("after change %d", point).isEqualTo(expected(settled));
                int added = hosts;
                watch.commitUntil(
                        "the new host has its rows", () -> sums(out, added).equals(expected(added)));
                System.out.printf("compact: %d kills, %d reads beside it%n", kills, reads);
            }
            CliRun.of("compact", out).assertExit(ExitCode.DONE);
            assertThat(sums(out, hosts)).isEqualTo(expected(hosts));
            assertThat(countFiles(out.resolve("polls"), ".*")).isOne();
        }
    }

    @Test
    void backfillAtAnyPointAndInsideItsLastCommit() throws Exception {
        Path in = SmallFleet.copy(SmallFleet.keys(), folder.resolve("in"));
        CliRun.of(backfill(in, folder.resolve("clean"), "1d").toArray()).assertExit(ExitCode.DONE);
        Map<String, String> clean = OutputDigest.of(folder.resolve("clean"));
        int files = countFiles(folder.resolve("clean"), "part-.*");
        int kills = 0;
        int inLastCommit = 0;
        for (int round = 0; kills < KILLS; round++) {
            assertThat(round).as("rounds for %d kills", kills).isLessThan(MOST_ROUNDS);
            Path out = Files.createDirectory(folder.resolve("out-" + round));
            boolean atTheEnd = kills % 2 == 1;
            int point = 1 + random.nextInt(atTheEnd ? files : 8 * files);
            if (atTheEnd ? haltInLastCommit(in, out, point) : killAfterChanges(in, out, point)) {
                kills++;
                inLastCommit += atTheEnd ? 1 : 0;
            }
            if (random.nextBoolean() && countFiles(out, "part-.*") > 0) {
                CliRun.of("compact", out).assertExit(ExitCode.DONE);
            }

            CliRun.of(backfill(in, out, "1d").toArray()).assertExit(ExitCode.DONE);

            assertThat(OutputDigest.of(out))
                    .as("after change %d of round %d", point, round)
                    .isEqualTo(clean);
            System.out.printf("backfill: %d kills, %d inside its last commit%n", kills, inLastCommit);
        }
    }

    private static boolean killAfterChanges(Path in, Path out, int changes) throws Exception {
        try (FileEventKiller killer = new FileEventKiller(out);
                Launched job = Launched.pollwatch(backfill(in, out, "100ms"))) {
            killer.kill(job, changes, (name, came) -> true);
            return wasKilled(job);
        }
    }

    /** With no checkpoint before the end, every commit is the last. */
    private static boolean haltInLastCommit(Path in, Path out, int file) throws Exception {
        try (Launched job =
                new Launched(Launched.java(HaltsInCommit.class, file, backfill(in, "stalling://" + out, "1d")))) {
            boolean killed = wasKilled(job);
            assertThat(countFiles(out, "\\.part-.*") > 0)
                    .as("some files are yet to be committed")
                    .isEqualTo(killed);
            return killed;
        }
    }

    private static boolean wasKilled(Launched command) throws Exception {
        assertThat(command.exitCode()).as(command.err()).isIn(ExitCode.DONE, FileEventKiller.KILLED);
        return command.exitCode() == FileEventKiller.KILLED;
    }

    private static List<Object> backfill(Path in, Object out, String checkpointInterval) {
        return List.of(
                "backfill",
                in,
                "--out",
                out,
                "--parallelism=2",
                "-Dexecution.checkpointing.interval=" + checkpointInterval);
    }

    /** Its file looks old enough to wait for no other. */
    private static void addHost(Path in, int number, Instant hour) throws IOException {
        ToyHost.of(String.valueOf(number), hour.plusSeconds(60).toEpochMilli())
                .write(in, 0, System.currentTimeMillis() - 300_000);
    }

    private static String expected(int hosts) {
        int polls = hosts * ToyHost.POLLS_PER_SEGMENT;
        return polls + " " + polls + " " + hosts;
    }

    /** The polls in two tables, and the segments, of the first so many hosts. */
    private static String sums(Path out, int hosts) throws IOException {
        try (Database database =
                Database.open(new OutputFolder(out.toString()), Scope.ALL, out.resolveSibling("cache"))) {
            database.attach(Table.POLLS, Table.SPAWN_WINDOWS, Table.SEGMENTS);
            return database.one(OutputDigest.Answer.class, """
                    SELECT concat_ws(' ', (SELECT count(*) FROM polls WHERE %1$s),
                      (SELECT sum(polls) FROM raw_spawn_windows WHERE %1$s),
                      (SELECT count(*) FROM segments WHERE %1$s)) AS value""".formatted("host::integer < " + hosts))
                    .value();
        }
    }

    private static int countFiles(Path root, String name) throws IOException {
        try (Stream<Path> files = Files.walk(root)) {
            return (int) files.filter(file -> Files.isRegularFile(file)
                            && file.getFileName().toString().matches(name))
                    .count();
        }
    }
}
