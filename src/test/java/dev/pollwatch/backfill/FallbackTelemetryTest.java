package dev.pollwatch.backfill;

import static dev.pollwatch.support.TraceWriter.field;
import static dev.pollwatch.support.TraceWriter.varint;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.pollwatch.base.config.AttributeRules;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.Duck;
import dev.pollwatch.support.TraceWriter;
import dev.pollwatch.trace.FallbackTelemetry;
import dev.pollwatch.trace.FallbackTelemetry.Cell;
import dev.pollwatch.trace.FallbackTelemetry.Mode;
import dev.pollwatch.trace.FieldType;
import dev.pollwatch.trace.ScanMemory;
import dev.pollwatch.trace.Schema;
import dev.pollwatch.trace.StructureKeyProvider;
import dev.pollwatch.trace.TraceFacts;
import dev.pollwatch.trace.TraceScanner;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class FallbackTelemetryTest {
    private static final String HARDWARE = FallbackTelemetry.hardwareTag(System::getProperty);

    /** A provider that is named by its class. */
    public static final class ByName implements StructureKeyProvider {
        @Override
        public String key(Schema schema, String hardwareTag) {
            return schema.name() + "@" + hardwareTag;
        }
    }

    @Test
    void todaysLayoutsMissNothing() {
        FallbackTelemetry telemetry = new FallbackTelemetry(Mode.DETAILED, StructureKeyProvider.FINGERPRINT);

        scan(
                TraceWriter.opened(1)
                        .wake(5, 1, 7)
                        .poll(10, 20, 0, 7, "a.rs:1:1")
                        .start(30, 0, 7, "a.rs:1:1", 4L)
                        .event("App", 40),
                telemetry);

        assertThat(telemetry.drain()).isEmpty();
    }

    @Test
    void missesOfOneShapeFoldIntoOneCell() {
        FallbackTelemetry telemetry = new FallbackTelemetry(Mode.COARSE, StructureKeyProvider.FINGERPRINT);

        List.of("cpu", "cpu", "core").forEach(addedField -> scan(newRelease(addedField), telemetry));

        List<Cell> cells = telemetry.drain();
        assertThat(cells)
                .extracting(Cell::fallback, Cell::hardware, Cell::occurrences, Cell::bytes, Cell::timeNs)
                .containsExactly(
                        tuple("generic-reader", HARDWARE, 2L, 0L, 0L), tuple("generic-reader", HARDWARE, 1L, 0L, 0L));
        assertThat(cells)
                .extracting(Cell::wanted)
                .doesNotHaveDuplicates()
                .allMatch(key -> key.matches("PollEndEvent#\\p{XDigit}{8}"));
        assertThat(telemetry.drain()).isEmpty();
    }

    @Test
    void whenOffTheProviderIsNeverAsked() {
        List<Schema> asked = new ArrayList<>();
        FallbackTelemetry telemetry =
                new FallbackTelemetry(Mode.OFF, (schema, hardware) -> String.valueOf(asked.add(schema)));

        scan(newRelease("cpu"), telemetry);

        assertThat(asked).isEmpty();
        assertThat(telemetry.drain()).isEmpty();
    }

    @Test
    void aProviderThatGivesNoKeyOrFailsLeavesNoRecordAndHarmsNoEvent() {
        List<StructureKeyProvider> providers = List.of(
                StructureKeyProvider.NONE,
                (schema, hardware) -> {
                    throw new IllegalStateException("broken");
                },
                (schema, hardware) -> {
                    throw new NoClassDefFoundError("absent");
                });
        for (StructureKeyProvider provider : providers) {
            FallbackTelemetry telemetry = new FallbackTelemetry(Mode.DETAILED, provider);

            TraceFacts facts = scan(newRelease("cpu"), telemetry);

            assertThat(facts.events()).isEqualTo(2);
            assertThat(facts.damage()).isNull();
            assertThat(telemetry.drain()).isEmpty();
        }
    }

    @Test
    void theHardwareTagIsStableAndGuessesNothing() {
        assertThat(FallbackTelemetry.hardwareTag(
                        Map.of("os.name", "Linux", "os.arch", "amd64", "sun.arch.data.model", "64")::get))
                .isEqualTo("linux-x86_64-64bit");
        assertThat(FallbackTelemetry.hardwareTag(Map.of("os.arch", "arm64", "sun.arch.data.model", "unknown")::get))
                .isEqualTo("aarch64");
        assertThat(FallbackTelemetry.hardwareTag(property -> null)).isEmpty();
    }

    @Test
    void theJobWritesDetailedCellsAndStillEveryPoll(@TempDir Path in, @TempDir Path out)
            throws IOException, SQLException {
        newRelease("cpu").writeTo(in.resolve("one.bin"));
        newRelease("cpu").writeTo(in.resolve("two.bin"));

        CliRun.of(
                        "backfill",
                        in,
                        "--out",
                        out,
                        "-Dpollwatch.decoder.fallback-telemetry=detailed",
                        "-Dpollwatch.decoder.structure-key-provider=" + ByName.class.getName())
                .assertExit(0);

        // Each slow event is a tag, a type, a time, a worker and the added field: 1 + 2 + 3 + 1 + 4
        // bytes.
        assertThat(Duck.rows(
                        "SELECT wanted, fallback, hardware, sum(occurrences), sum(bytes), count(time_ns) > 0, max(example_segment) FROM "
                                + Duck.table(out, "decoder_fallbacks")
                                + " GROUP BY ALL"))
                .containsExactly("PollEndEvent@" + HARDWARE + " generic-reader " + HARDWARE + " 2 22 true two.bin");
        assertThat(Duck.rows("SELECT duration_ns FROM " + Duck.table(out, "polls")))
                .containsExactly("10", "10");
    }

    private static TraceWriter newRelease(String addedField) {
        return TraceWriter.opened(1)
                .start(10, 0, 7, "a.rs:1:1")
                .event("PollEndEvent", 20, field(addedField, FieldType.U32, 3), varint("worker_id", 0));
    }

    private static TraceFacts scan(TraceWriter trace, FallbackTelemetry telemetry) {
        byte[] bytes = trace.bytes();
        return TraceScanner.scan(bytes, bytes.length, 1 << 30, telemetry, new ScanMemory(), AttributeRules.DEFAULT, 0)
                .facts();
    }
}
