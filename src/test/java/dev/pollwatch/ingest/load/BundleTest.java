package dev.pollwatch.ingest.load;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.ingest.segment.ProcessId;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.ingest.segment.SegmentFate;
import dev.pollwatch.ingest.segment.SegmentStatus;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.Results;
import dev.pollwatch.support.TraceWriter;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class BundleTest {
    private static final long S = 1_000_000_000L;
    private static final String BOOT =
            "./dial9-traces/version=1/date=2026-06-01/service=shop/time=0000/instance=eu%2Fweb-1/boot=abcd-1/";

    private final Map<String, byte[]> members = new LinkedHashMap<>();

    @TempDir
    private Path folder;

    @BeforeEach
    void packAPollThatSpansTwoSegmentsOutOfOrder() throws IOException {
        members.put(
                BOOT + "1780272005-1.bin.gz",
                TraceWriter.gzip(TraceWriter.opened(5 * S).end(6 * S, 0).bytes()));
        members.put("README.txt", new byte[] {'h', 'i'});
        members.put("__MACOSX/._1780272000-0.bin", new byte[] {0, 5});
        members.put(
                BOOT + "1780272000-0.bin",
                TraceWriter.opened(1)
                        .start(S, 0, 7, "src/main.rs:1:1")
                        .seal(5 * S, true)
                        .bytes());
    }

    @ParameterizedTest
    @ValueSource(strings = {"tar", "tar.gz", "zip"})
    void itsSegmentsJoinAsInAFolder(String format) throws IOException {
        LocalRun run = LocalRun.of(write(pack(format)));

        assertThat(Results.statuses(run)).containsExactly("0 ok", "1 ok");
        assertThat(run.polls)
                .extracting(LocalRun.Poll::process)
                .containsExactly(new ProcessId("shop", "eu/web-1", "abcd-1"));
        assertThat(folder.toFile().list()).containsExactly("download");
    }

    @ParameterizedTest
    @ValueSource(strings = {"tar", "tar.gz", "zip"})
    void aCutThatCostsASegmentIsAlwaysReported(String format) throws IOException {
        byte[] whole = pack(format);

        for (int length = 1; length < whole.length; length += format.equals("tar") ? 16 : 5) {
            LocalRun run = LocalRun.of(write(Arrays.copyOf(whole, length)));

            boolean reported =
                    run.segments.stream().anyMatch(report -> report.status().isDamage());
            assertThat(reported || run.polls.size() == 1)
                    .as("cut at %d: %s", length, Results.statuses(run))
                    .isTrue();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"tar", "tar.gz", "zip"})
    void aChangedByteNeverFailsTheRun(String format) throws IOException {
        byte[] whole = pack(format);
        Random random = new Random(1);

        for (int tries = 0; tries < 300; tries++) {
            byte[] changed = whole.clone();
            changed[random.nextInt(changed.length)] ^= (byte) (1 << random.nextInt(8));

            assertThat(LocalRun.of(write(changed)).segments)
                    .isNotEmpty()
                    .allMatch(report -> report.status() == SegmentStatus.OK || report.problem() != null);
        }
    }

    @Test
    void aZipMemberThatFailsItsChecksumIsDamaged() throws IOException {
        members.keySet().removeIf(name -> !name.endsWith("/1780272000-0.bin"));
        byte[] zip = pack("zip");
        int directory = new String(zip, StandardCharsets.ISO_8859_1).indexOf("PK\1\2");
        zip[directory + 16] ^= 1;

        assertThat(LocalRun.of(write(zip)).segments)
                .singleElement()
                .matches(report -> report.status() == SegmentStatus.CORRUPT
                        && report.problem().contains("checksum"));
    }

    @Test
    void damageIsReportedWhateverTheScope() throws IOException {
        byte[] zip = pack("zip");
        Scope shop = Scope.of(List.of("shop"), List.of(), "2026-06-01", "2026-06-02", Instant.EPOCH);

        LocalRun run = Results.read(shop, write(Arrays.copyOf(zip, zip.length - 30)));

        assertThat(run.segments)
                .extracting(SegmentFate::problem)
                .singleElement()
                .asString()
                .contains("the bundle is damaged");
    }

    private Path write(byte[] bundle) throws IOException {
        return Files.write(folder.resolve("download"), bundle);
    }

    private byte[] pack(String format) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        if (format.equals("zip")) {
            try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
                for (Map.Entry<String, byte[]> member : members.entrySet()) {
                    ZipEntry entry = new ZipEntry(member.getKey());
                    entry.setTime(TraceWriter.WALL_NS / 1_000_000);
                    zip.putNextEntry(entry);
                    zip.write(member.getValue());
                }
            }
            return bytes.toByteArray();
        }
        try (TarArchiveOutputStream tar = new TarArchiveOutputStream(bytes)) {
            tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_POSIX);
            for (Map.Entry<String, byte[]> member : members.entrySet()) {
                TarArchiveEntry entry = new TarArchiveEntry(member.getKey());
                entry.setSize(member.getValue().length);
                entry.setModTime(TraceWriter.WALL_NS / 1_000_000);
                tar.putArchiveEntry(entry);
                tar.write(member.getValue());
                tar.closeArchiveEntry();
            }
        }
        return format.equals("tar") ? bytes.toByteArray() : TraceWriter.gzip(bytes.toByteArray());
    }
}
