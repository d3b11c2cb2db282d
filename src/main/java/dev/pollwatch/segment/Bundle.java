package dev.pollwatch.segment;

import java.nio.file.AccessDeniedException;
import org.apache.commons.compress.archivers.ArchiveEntry;
import java.util.ArrayList;
import org.apache.commons.compress.utils.BoundedSeekableByteChannelInputStream;
import java.io.BufferedInputStream;
import java.nio.channels.Channels;
import java.io.Closeable;
import java.util.Collections;
import dev.pollwatch.trace.Damage;
import org.apache.commons.lang3.exception.ExceptionUtils;
import java.nio.channels.FileChannel;
import java.io.FileNotFoundException;
import java.nio.file.Files;
import java.io.IOException;
import org.apache.commons.io.function.IOSupplier;
import java.io.InputStream;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import java.util.Objects;
import java.io.OutputStream;
import org.apache.flink.core.fs.Path;
import org.apache.commons.io.input.ProxyInputStream;
import java.nio.file.StandardOpenOption;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipArchiveInputStream;
import org.apache.commons.compress.archivers.zip.ZipFile;

/** A tar, gzipped tar or zip of segments, open for reading its members in any order. */
public final class Bundle implements Closeable {
    /** Segments are gzip themselves, so an honest bundle shrinks far less than this. */
    private static final int MAX_INFLATION = 50;

    private static final int MAX_MEMBERS = 1_000_000;
    private static final int TAR_HEADER_BYTES = 512;

    private final FileChannel channel;
    private final Map<String, Member> members = new LinkedHashMap<>();
    private @Nullable String problem;

    private record Member(long sizeBytes, long modifiedMs, IOSupplier<InputStream> content) {}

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
            Bundle bundle =
                    new Bundle(inPlace
                            ? FileChannel.open(Locations.toLocal(file))
                            : FileChannel.open(Files.createTempFile("pollwatch-bundle", ""), StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE));
            try {
                if (!inPlace) {
                    long limit = maxSegmentBytes + MAX_INFLATION * file.getFileSystem().getFileStatus(file).getLen();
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
        members.forEach((name, member) -> files.add(new SegmentFile(self.location(), name, self.key() + "/" + name, member.sizeBytes, member.modifiedMs, null)));
        if (problem != null) {
            files.add(new SegmentFile(self.location(), null, self.key(), self.sizeBytes(), self.modifiedMs(), "the bundle is damaged: " + problem));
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
            return new ProxyInputStream(member.content.get()) {
                private boolean failed;

                @Override
                public int read(byte[] buffer, int offset, int length) throws IOException {
                    return failed ? -1 : super.read(buffer, offset, length);
                }

                @Override
                protected void handleIOException(IOException e) {
                    failed = true;
                }
            };
        } catch (IOException e) {
            throw new AccessDeniedException(name, null, e.getMessage());
        }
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
                    add(entry, () -> zip.getInputStream(entry));
                }
            } else {
                TarArchiveInputStream tar = new TarArchiveInputStream(Channels.newInputStream(channel.position(0)), "UTF-8");
                for (TarArchiveEntry entry; (entry = tar.getNextEntry()) != null; ) {
                    long start = channel.position();
                    long size = entry.getSize();
                    if (!entry.isSymbolicLink() && !entry.isLink()) {
                        add(entry, () -> range(start, size));
                    }
                }
            }
        } catch (IOException | RuntimeException e) {
            problem = Objects.requireNonNullElse(problem, ExceptionUtils.getRootCause(e).getMessage());
        }
    }

    private void add(ArchiveEntry entry, IOSupplier<InputStream> content) throws IOException {
        String name = entry.getName().replace('\\', '/').replaceFirst("^(\\.?/)+", "");
        if (members.size() == MAX_MEMBERS) {
            throw new IOException("it has more than " + MAX_MEMBERS + " segments");
        }
        if (!entry.isDirectory() && SegmentKey.isSegmentName(name.substring(name.lastIndexOf('/') + 1))) {
            members.put(name, new Member(entry.getSize(), entry.getLastModifiedDate().toInstant().toEpochMilli(), content));
        }
    }

    private InputStream range(long start, long size) {
        return new BoundedSeekableByteChannelInputStream(start, size, channel);
    }
}
