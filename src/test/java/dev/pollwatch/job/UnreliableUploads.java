package dev.pollwatch.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.support.MockBucket;
import dev.pollwatch.support.OutputDigest;
import dev.pollwatch.support.ToyHost;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** Two hosts' segments, which reach a bucket or a folder in any order, half written or never. */
final class UnreliableUploads {
    static final int SEGMENTS = 8;
    static final Duration ROTATION = Duration.ofMinutes(10);

    /** Long enough ago for {@code compact}, and for a sweep to be needed. */
    final long bootMs = System.currentTimeMillis() / 3_600_000 * 3_600_000
            - Duration.ofMinutes(210).toMillis();

    final MockBucket bucket = MockBucket.create();
    private final Path folder;
    private final Random random;
    private final List<Upload> uploads = new ArrayList<>();

    private static final class Upload {
        ToyHost host;
        int index;
        byte[] whole;
        int arrivedBytes = -1;

        boolean isWhole() {
            return arrivedBytes == whole.length;
        }
    }

    /** A null folder means the bucket. */
    UnreliableUploads(Random random, Path folder) throws IOException {
        this.random = random;
        this.folder = folder == null ? null : Files.createDirectories(folder);
        for (int index = 0; index < SEGMENTS; index++) {
            for (String host : List.of("a", "b")) {
                Upload upload = new Upload();
                upload.host = new ToyHost("shop", host, "boot-1", bootMs, ROTATION);
                upload.index = index;
                upload.whole = upload.host.segment(index);
                uploads.add(upload);
            }
        }
        put(uploads.get(0), uploads.get(0).whole.length);
    }

    Object input() {
        return folder == null ? bucket.uri() : folder;
    }

    Instant opened(int index) {
        return Instant.ofEpochMilli(bootMs).plus(ROTATION.multipliedBy(index));
    }

    /** Brings a few more, mostly the oldest that are not whole yet, and says which. */
    String arrive() throws IOException {
        StringBuilder story = new StringBuilder("arrive");
        int wanted = 1 + random.nextInt(6);
        for (Upload upload : uploads) {
            if (!upload.isWhole() && random.nextInt(3) > 0 && wanted-- > 0) {
                int lacking = upload.whole.length - upload.arrivedBytes;
                put(
                        upload,
                        random.nextInt(4) > 0
                                ? upload.whole.length
                                : upload.whole.length
                                        - random.nextInt(Math.min(lacking, random.nextBoolean() ? 150 : lacking)));
                story.append(" ")
                        .append(upload.host.host())
                        .append(upload.index)
                        .append(
                                upload.isWhole()
                                        ? ""
                                        : "(" + upload.arrivedBytes + " of " + upload.whole.length + " bytes)");
            }
        }
        return story.toString();
    }

    /** Holds an output, after its last run, to what has arrived. */
    void assertStoredIn(Path out) throws IOException {
        List<String> polls = OutputDigest.query(out, "SELECT host || ' ' || task_id FROM polls");
        List<String> unjoined =
                OutputDigest.query(out, "SELECT host || ' ' || task_id FROM polls WHERE  scheduling_delay_ns IS NULL");
        List<String> statuses = OutputDigest.query(out, "SELECT host || segment_index || ' ' || status FROM segments");
        List<String> marked = OutputDigest.query(
                out, "SELECT segment_key FROM findings WHERE kind = 'incomplete_data' AND segment_key IS NOT NULL");
        assertThat(polls).doesNotHaveDuplicates();
        assertThat(OutputDigest.query(out, "SELECT sum(polls) FROM spawn_windows"))
                .containsExactly(String.valueOf(polls.size()));
        for (Upload upload : uploads) {
            String name = upload.host.host() + upload.index;
            List<Upload> siblings = uploads.stream()
                    .filter(other -> other.host.equals(upload.host))
                    .toList();
            List<String> own = IntStream.rangeClosed(1, ToyHost.POLLS_PER_SEGMENT)
                    .mapToObj(poll -> upload.host.host() + " " + (upload.index * ToyHost.POLLS_PER_SEGMENT + poll))
                    .toList();
            if (upload.isWhole()) {
                assertThat(polls).as("the polls of " + name).containsAll(own);
                // A copy that lacked only its last bytes may have given every event already.
                assertThat(statuses).containsAnyOf(name + " ok", name + " late", name + " duplicate");
                if (upload.index > 0 && siblings.get(upload.index - 1).isWhole() && unjoined.contains(own.get(0))) {
                    assertThat(marked)
                            .as("a mark on the seam before " + name)
                            .anyMatch(key -> key.endsWith(upload.host.key(upload.index))
                                    || key.endsWith(upload.host.key(upload.index - 1)));
                }
            } else if (upload.arrivedBytes >= 0) {
                assertThat(statuses).contains(name + " truncated");
            } else if (hasAny(siblings.subList(0, upload.index)) && hasAny(siblings.subList(upload.index, SEGMENTS))) {
                assertThat(statuses).contains(name + " missing");
            }
        }
        if (uploads.stream().allMatch(upload -> upload.isWhole() || upload.arrivedBytes < 0)) {
            assertThat(OutputDigest.query(out, "SELECT sum(spawns) FROM spawn_windows"))
                    .containsExactly(String.valueOf(polls.size()));
        }
    }

    private static boolean hasAny(List<Upload> some) {
        return some.stream().anyMatch(upload -> upload.arrivedBytes >= 0);
    }

    private void put(Upload upload, int bytes) throws IOException {
        upload.arrivedBytes = bytes;
        String key = upload.host.key(upload.index);
        byte[] part = Arrays.copyOf(upload.whole, bytes);
        if (folder == null) {
            bucket.put(key, part, System.currentTimeMillis());
        } else {
            Files.createDirectories(folder.resolve(key).getParent());
            Path draft = Files.write(folder.resolveSibling("draft"), part);
            Files.setLastModifiedTime(draft, FileTime.fromMillis(System.currentTimeMillis() - 2000));
            Files.move(draft, folder.resolve(key), StandardCopyOption.ATOMIC_MOVE);
        }
    }
}
