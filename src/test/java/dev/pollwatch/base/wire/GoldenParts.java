package dev.pollwatch.base.wire;

import dev.pollwatch.base.config.Detail;
import dev.pollwatch.base.config.Settings;
import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.diagnose.requests.ServiceRoute;
import dev.pollwatch.diagnose.requests.SimulatedRoute;
import dev.pollwatch.ingest.segment.SplitPart;
import dev.pollwatch.ingest.segment.TimelineKey;
import dev.pollwatch.job.stages.Stage;
import dev.pollwatch.job.stages.StageType;
import dev.pollwatch.summary.ClosedWindows;
import dev.pollwatch.support.LocalRun;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/** Values of keyed state as a release stored them, each in a file named after its operator. */
final class GoldenParts {
    private static final Path RELEASED = Path.of("testdata", "format-2", "parts");
    static final Path FOLDER = Path.of("testdata", "format-3", "parts");

    private static final String WINDOWS = "windows";
    private static final String ROUTES = "routes";
    private static final Settings RULES = new Settings(2_000_000_000L, Detail.NOTABLE, Thresholds.DEFAULT, Map.of());

    /** A class's layout in one version. */
    record Part(Class<?> owner, int version) {
        @Override
        public String toString() {
            return owner.getSimpleName() + "-" + version;
        }
    }

    /** A value that was read: where each kind of part first stood, and how to write it again. */
    record Restored(Map<Part, Integer> offsets, boolean allCurrent, Object value) {}

    private record Value(String operator, byte[] bytes) {}

    private GoldenParts() {}

    static List<Path> files() throws IOException {
        try (Stream<Path> released = Files.list(RELEASED);
                Stream<Path> added = Files.list(FOLDER)) {
            return Stream.concat(released, added).sorted().toList();
        }
    }

    static String operatorOf(Path file) {
        return file.getFileName().toString().split("\\.")[0];
    }

    static byte[] bytesOf(Path file) throws IOException {
        try (var in = new GZIPInputStream(Files.newInputStream(file))) {
            return in.readAllBytes();
        }
    }

    static Restored restore(String operator, byte[] bytes) {
        Map<Part, Integer> offsets = new HashMap<>();
        boolean[] allCurrent = {true};
        WireReader in = new WireReader(bytes) {
            @Override
            public <T> T part(Class<?> owner, int latestVersion, PartDecoder<T> decoder) {
                int offset = position();
                return super.part(owner, latestVersion, version -> {
                    offsets.putIfAbsent(new Part(owner, version), offset);
                    allCurrent[0] &= version == latestVersion;
                    return decoder.read(version);
                });
            }
        };
        Object value = switch (operator) {
            case WINDOWS -> in.value(ClosedWindows.class);
            case ROUTES -> in.value(ServiceRoute.class);
            default -> restoreStage(operator, in);
        };
        in.finish();
        return new Restored(offsets, allCurrent[0], value);
    }

    /** Adds the smallest value that the recordings give for each part that no file has yet. */
    static void addMissing() throws IOException {
        Map<Part, Value> smallest = new HashMap<>();
        for (String recording :
                List.of("fleet", "requests/two-faults", "requests/memory-leak", "requests/small-pool")) {
            new Collecting(smallest).read(Path.of("testdata", recording));
        }
        SimulatedRoute troubled = new SimulatedRoute("/pay", 1);
        troubled.hosts = 3;
        troubled.fails = request -> request.time() > 300 && request.chance(0.1);
        troubled.takes = request -> request.time() < 300 ? 10 : request.chance(0.1) ? Double.POSITIVE_INFINITY : 100;
        troubled.run(600);
        new Collecting(smallest).offer(ROUTES, troubled.service);
        Files.createDirectories(FOLDER);
        for (Path file : files()) {
            smallest.keySet()
                    .removeAll(
                            restore(operatorOf(file), bytesOf(file)).offsets().keySet());
        }
        while (!smallest.isEmpty()) {
            Part part = smallest.keySet().stream()
                    .max(Comparator.comparingInt((Part one) -> smallest.get(one).bytes().length)
                            .thenComparing(Part::toString))
                    .orElseThrow();
            Value value = smallest.get(part);
            Path file = FOLDER.resolve(value.operator() + "." + part + ".gz");
            try (var out = new GZIPOutputStream(Files.newOutputStream(file, StandardOpenOption.CREATE_NEW))) {
                out.write(value.bytes());
            }
            smallest.keySet()
                    .removeAll(
                            restore(value.operator(), value.bytes()).offsets().keySet());
        }
    }

    private static Stage<?> restoreStage(String name, WireReader in) {
        Stage<?> stage = StageType.chain(RULES, LocalRun.DEFAULT_LIMITS).stream()
                .filter(type -> type.name().equals(name))
                .findFirst()
                .orElseThrow()
                .factory()
                .create(TimelineKey.of(1));
        in.into(stage);
        return stage;
    }

    private static final class Collecting extends LocalRun {
        private final Map<Part, Value> smallest;

        Collecting(Map<Part, Value> smallest) {
            super(RULES, DEFAULT_LIMITS);
            this.smallest = smallest;
        }

        @Override
        public void accept(SplitPart part) {
            super.accept(part);
            if (part.body() instanceof SplitPart.Closing) {
                for (Link<?> link : links()) {
                    link.stages().values().forEach(stage -> offer(link.type().name(), stage));
                }
            }
        }

        @Override
        public void windows(ClosedWindows closed) {
            offer(WINDOWS, closed);
        }

        private void offer(String operator, Object stored) {
            Value value = new Value(operator, WireWriter.bytesOf(stored));
            for (Part part : restore(operator, value.bytes()).offsets().keySet()) {
                smallest.merge(part, value, (a, b) -> a.bytes().length <= b.bytes().length ? a : b);
            }
        }
    }
}
