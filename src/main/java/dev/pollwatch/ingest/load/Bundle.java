package dev.pollwatch.ingest.load;

import dev.pollwatch.base.io.Locations;
import dev.pollwatch.ingest.segment.SegmentFile;
import dev.pollwatch.ingest.segment.SegmentKey;
import dev.pollwatch.trace.Damage;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import org.apache.commons.compress.archivers.ArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipArchiveInputStream;
import org.apache.commons.compress.archivers.zip.ZipFile;
import org.apache.commons.compress.utils.BoundedSeekableByteChannelInputStream;
import org.apache.commons.io.function.IOSupplier;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.flink.core.fs.Path;
import org.jspecify.annotations.Nullable;

/** A tar, gzipped tar or zip of segments, open for reading its members in any order. */
public final class Bundle implements Closeable {
    /** Segments are gzip themselves, so an honest bundle shrinks far less than this. */
    private static final int MAX_INFLATION = 50;

    private static final long NO_CHECKSUM = -1;
    private static final int MAX_MEMBERS = 1_000_000;
    private static final int TAR_HEADER_BYTES = 512;

    private final FileChannel channel;
    private final Map<String, Member> members = new LinkedHashMap<>();
    private final Map<String, Damage> damagedMembers = new HashMap<>();
    private @Nullable String problem;

    private record Member(long sizeBytes, long modifiedMs, long checksum, IOSupplier<InputStream> content) {}

    /** Ends quietly at damage, and notes it. The zip reader itself checks no checksum. */
    private final class MemberStream extends CheckedInputStream {
        private final String name;
        private final Member member;
        private long bytesRead;
        private boolean failed;

        MemberStream(String name, Member member) throws IOException {
            super(member.content.get(), new CRC32());
            this.name = name;
            this.member = member;
        }

        @Override
        public int read(byte[] buffer, int offset, int length) {
            int count;
            try {
                count = failed ? -1 : super.read(buffer, offset, length);
            } catch (IOException | IllegalArgumentException e) {
                return fail(Damage.Kind.CORRUPT, "bad data in the bundle: " + e.getMessage());
            }
            if (count >= 0 || failed) {
                bytesRead += count;
                return count;
            } else if (bytesRead < member.sizeBytes) {
                return fail(Damage.Kind.TRUNCATED, "the bundle ends inside it");
            } else if (member.checksum != NO_CHECKSUM
                    && member.checksum != getChecksum().getValue()) {
                return fail(Damage.Kind.CORRUPT, "it does not match its checksum in the bundle");
            }
            return -1;
        }

        private int fail(Damage.Kind kind, String why) {
            failed = true;
            damagedMembers.put(name, new Damage(kind, why));
            return -1;
        }
    }

    private Bundle(FileChannel channel) {
        this.channel = channel;
    }

    /** Tells by content whether a file is a bundle. */
    public static boolean isBundle(Path file) throws IOException {
        try (InputStream in = Locations.open(file)) {
            byte[] head = Gunzip.head(in, TAR_HEADER_BYTES);
            return TarArchiveInputStream.matches(head, head.length) || ZipArchiveInputStream.matches(head, head.length);
        }
    }

    /** A remote or gzipped bundle is copied to a temporary file, so that it can be seeked in. */
    public static Bundle open(Path file, long maxSegmentBytes) throws IOException {
        try (BufferedInputStream in = new BufferedInputStream(Locations.open(file))) {
            boolean gzip = Gunzip.isGzip(in);
            boolean inPlace = !gzip && Locations.isLocal(file);
            Bundle bundle = new Bundle(
                    inPlace
                            ? FileChannel.open(Locations.toLocal(file))
                            : FileChannel.open(
                                    Files.createTempFile("pollwatch-bundle", ""),
                                    StandardOpenOption.READ,
                                    StandardOpenOption.WRITE,
                                    StandardOpenOption.DELETE_ON_CLOSE));
            try {
                if (!inPlace) {
                    long limit = maxSegmentBytes
                            + MAX_INFLATION
                                    * file.getFileSystem().getFileStatus(file).getLen();
                    bundle.spool(in, gzip, limit);
                }
                bundle.index();
                return bundle;
            } catch (IOException | RuntimeException e) {
                bundle.close();
                throw e;
            }
        }
    }

    /** The segments inside, and one more entry if the bundle is damaged. */
    public List<SegmentFile> list(SegmentFile self) {
        List<SegmentFile> files = new ArrayList<>();
        members.forEach((name, member) -> files.add(new SegmentFile(
                self.location(), name, self.key() + "/" + name, member.sizeBytes, member.modifiedMs, null)));
        if (problem != null) {
            files.add(new SegmentFile(
                    self.location(),
                    null,
                    self.key(),
                    self.sizeBytes(),
                    self.modifiedMs(),
                    new Damage(Damage.Kind.CORRUPT, "the bundle is damaged: " + problem)));
        }
        return files;
    }

    /** A damaged member reads as a cut one, since trying again would not mend it. */
    InputStream open(String name) throws IOException {
        Member member = members.get(name);
        if (member == null) {
            throw new FileNotFoundException(name);
        }
        try {
            return new MemberStream(name, member);
        } catch (IOException e) {
            throw new AccessDeniedException(name, null, e.getMessage());
        }
    }

    /** What reading a member to its end has shown to be wrong with it. */
    @Nullable
    Damage damageOf(String name) {
        return damagedMembers.get(name);
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }

    private void spool(InputStream in, boolean gzip, long limit) throws IOException {
        OutputStream out = Channels.newOutputStream(channel);
        if (gzip) {
            Damage damage = Gunzip.stream(in, limit, out);
            problem = damage == null ? null : damage.problem();
        } else {
            in.transferTo(out);
        }
    }

    private void index() throws IOException {
        byte[] head = range(0, TAR_HEADER_BYTES).readAllBytes();
        try {
            if (ZipArchiveInputStream.matches(head, head.length)) {
                ZipFile zip = ZipFile.builder().setSeekableByteChannel(channel).get();
                for (ZipArchiveEntry entry : Collections.list(zip.getEntries())) {
                    add(entry, entry.getCrc(), () -> zip.getInputStream(entry));
                }
            } else {
                indexTar();
            }
        } catch (IOException | RuntimeException e) {
            problem = Objects.requireNonNullElse(
                    problem, Objects.toString(ExceptionUtils.getRootCause(e).getMessage(), "it cannot be listed"));
        }
    }

    /** The tar reader takes a cut between members for the end, and a bad header for a good one. */
    private void indexTar() throws IOException {
        TarArchiveInputStream tar = new TarArchiveInputStream(Channels.newInputStream(channel.position(0)), "UTF-8");
        long end = 0;
        for (TarArchiveEntry entry; (entry = tar.getNextEntry()) != null; ) {
            if (!entry.isCheckSumOK()) {
                throw new IOException("the header at byte " + end + " does not match its checksum");
            }
            long start = channel.position();
            long size = entry.getSize();
            end = (start + size + TAR_HEADER_BYTES - 1) / TAR_HEADER_BYTES * TAR_HEADER_BYTES;
            if (!entry.isSymbolicLink() && !entry.isLink()) {
                add(entry, NO_CHECKSUM, () -> range(start, size));
            }
        }
        if (!Arrays.equals(range(end, TAR_HEADER_BYTES).readAllBytes(), new byte[TAR_HEADER_BYTES])) {
            throw new IOException("it ends early");
        }
    }

    private void add(ArchiveEntry entry, long checksum, IOSupplier<InputStream> content) throws IOException {
        String name = entry.getName().replace('\\', '/').replaceFirst("^(\\.?/)+", "");
        if (members.size() == MAX_MEMBERS) {
            throw new IOException("it has more than " + MAX_MEMBERS + " segments");
        }
        if (!entry.isDirectory() && SegmentKey.isSegmentName(name.substring(name.lastIndexOf('/') + 1))) {
            members.put(
                    name,
                    new Member(
                            entry.getSize(),
                            entry.getLastModifiedDate().toInstant().toEpochMilli(),
                            checksum,
                            content));
        }
    }

    private InputStream range(long start, long size) {
        return new BoundedSeekableByteChannelInputStream(start, size, channel);
    }
}
