package dev.pollwatch.backfill;

import static dev.pollwatch.support.TraceWriter.field;
import static dev.pollwatch.support.TraceWriter.varint;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.ExpectedPolls;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.TraceWriter;
import dev.pollwatch.trace.FieldType;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class DumpTest {
    @TempDir
    private Path folder;

    static Stream<Object[]> fieldTypes() {
        return Stream.of(
                new Object[] {FieldType.I64, Long.MIN_VALUE, "-9223372036854775808"},
                new Object[] {FieldType.F64, 1.5, "1.5"},
                new Object[] {FieldType.F64, Double.NaN, "\"NaN\""},
                new Object[] {FieldType.BOOL, 7, "true"},
                new Object[] {FieldType.STRING, "a\"b\n\u001b", "\"a\\\"b\\n\\u001B\""},
                new Object[] {FieldType.BYTES, "AB", "\"4142\""},
                new Object[] {FieldType.POOLED_STACK, List.of(1L, -1L), "[1,18446744073709551615]"},
                new Object[] {FieldType.POOLED_STRING, "pooled", "\"pooled\""},
                new Object[] {FieldType.STACK, List.of(2L, 3L), "[2,3]"},
                new Object[] {FieldType.VARINT, -1L, "18446744073709551615"},
                new Object[] {FieldType.STRING_MAP, List.of("k", "v"), "[[\"k\",\"v\"]]"},
                new Object[] {FieldType.U8, 255, "255"},
                new Object[] {FieldType.U16, 65_535, "65535"},
                new Object[] {FieldType.U32, -1, "4294967295"},
                new Object[] {
                    FieldType.LIST,
                    List.of(varint("", 1), field("", FieldType.LIST, List.of(field("", FieldType.POOLED_STRING, "x")))),
                    "[1,[\"x\"]]"
                },
                new Object[] {FieldType.MAP, List.of(varint("", 1), field("", FieldType.BOOL, 0)), "[[1,false]]"});
    }

    @ParameterizedTest
    @MethodSource("fieldTypes")
    void everyFieldTypeIsPrintedAndSteppedOver(int type, Object value, String json) throws IOException {
        int optional = type | FieldType.OPTIONAL;
        TraceWriter trace = new TraceWriter()
                .event(
                        "App",
                        5,
                        field("plain", type, value),
                        field("set", optional, value),
                        field("unset", optional, null));
        assertThat(dump(trace).assertExit(0).out())
                .isEqualTo("{\"event\":\"App\",\"timestamp_ns\":5,\"plain\":%1$s,\"set\":%1$s,\"unset\":null}\n", json);

        trace.event(
                        "PollStartEvent",
                        10,
                        field("added_later", type, value),
                        varint("task_id", 7),
                        varint("worker_id", 3))
                .end(20, 3);
        assertThat(LocalRun.of(trace.writeTo(folder.resolve("polls.bin"))).polls)
                .singleElement()
                .matches(poll -> poll.task() == 7 && poll.worker() == 3);
    }

    @Test
    void eachEventShowsItsOwnBatchsStrings() throws IOException {
        TraceWriter trace = new TraceWriter();
        for (String text : List.of("first", "second")) {
            trace.batch()
                    .start(10, 0, 7, text)
                    .event(
                            "Order",
                            20,
                            field("state", FieldType.POOLED_STRING, text),
                            varint("items", 0),
                            field("note", FieldType.STRING, "inline"));
        }

        assertThat(dump(trace).out()).isEqualTo("""
                {"event":"PollStartEvent","timestamp_ns":10,"worker_id":0,"local_queue":0,"task_id":7,"spawn_loc":"first"}
                {"event":"Order","timestamp_ns":20,"state":"first","items":0,"note":"inline"}
                {"event":"PollStartEvent","timestamp_ns":10,"worker_id":0,"local_queue":0,"task_id":7,"spawn_loc":"second"}
                {"event":"Order","timestamp_ns":20,"state":"second","items":0,"note":"inline"}
                """);
    }

    @Test
    void aPoolIdWithNoEntryIsUnresolved() throws IOException {
        // A second event of type 1, with pool id 9.
        TraceWriter trace = new TraceWriter()
                .event("App", 5, field("name", FieldType.POOLED_STRING, "known"))
                .raw(2, 1, 0, 0, 0, 0, 9, 0, 0, 0);

        assertThat(dump(trace).assertExit(0).out()).endsWith("\"name\":\"<unresolved>\"}\n");
    }

    @Test
    void aCutFileShowsItsWholeEventsAndSaysSo() throws IOException {
        CliRun run = dump(new TraceWriter().end(5, 0).raw(2, 1, 0, 0)).assertExit(3);

        assertThat(run.out().lines()).hasSize(1);
        assertThat(run.err().lines()).singleElement().asString().contains("trace.bin.gz is truncated");
    }

    @Test
    void aRealSegmentGivesAJsonLineForEachEvent() throws IOException {
        Path segment = ExpectedPolls.FLEET.resolve(
                "version=1/date=2026-12-25/service=shop/time=0557/instance=web-2/boot=mzrt-102/1798178227-6.bin.gz");
        ObjectMapper json = new ObjectMapper();
        List<String> names = new ArrayList<>();
        for (String line :
                CliRun.of("dump", segment).assertExit(0).out().lines().toList()) {
            names.add(json.readTree(line).get("event").asText());
        }

        assertThat(names).contains("ProcessResourceUsageEvent", "SymbolTableEntry");
        names.removeAll(List.of("SymbolTableEntry", "ClockSyncEvent", "SegmentMetadataEvent"));
        assertThat(names).hasSize((int) LocalRun.of(segment).segments.get(0).events());
    }

    @Test
    void aFolderGivesItsSegmentsInOrderAndADamagedOneCostsOnlyItself() throws IOException {
        for (int index : List.of(10, 9, 8)) {
            TraceWriter trace = TraceWriter.opened(index * 1000L).terminate(index * 1000L + 1, index);
            (index == 9 ? trace.raw(0xEE) : trace).writeTo(folder.resolve("abcd-1/trace." + index + ".bin"));
        }

        CliRun run = CliRun.of("dump", folder);

        run.assertExit(3);
        assertThat(run.out()).containsSubsequence("\"task_id\":8", "\"task_id\":9", "\"task_id\":10");
        assertThat(run.err()).contains("trace.9.bin").hasLineCount(1);
    }

    @Test
    void whatIsNoSegmentIsRefused() {
        CliRun.of("dump", folder).assertRefused("no files there");
        CliRun.of("dump", folder.resolve("absent.bin")).assertRefused("absent.bin: no such file");
    }

    private CliRun dump(TraceWriter trace) throws IOException {
        return CliRun.of("dump", trace.writeTo(folder.resolve("trace.bin.gz")));
    }
}
