package dev.pollwatch.io;

import dev.pollwatch.text.UsageException;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Paths;
import java.util.Objects;
import java.util.regex.Pattern;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.RecoverableFsDataOutputStream;
import org.apache.flink.core.fs.UnsupportedFileSystemSchemeException;
import org.apache.flink.util.IOUtils;

/** Turns what users type into Flink paths, and those into text. */
public final class Locations {
    private static final Pattern SCHEME =
            Pattern.compile("^([a-zA-Z][a-zA-Z0-9+.-]+://|file:/).*", Pattern.DOTALL);

    private Locations() {}

    /** A URI stays as it is. Anything else is a local path, made absolute for other machines. */
    public static Path resolve(String location) {
        if (location.isBlank()) {
            throw new UsageException("a path is empty");
        }
        try {
            return SCHEME.matcher(location).matches()
                    ? new Path(location)
                    : new Path(
                            new URI(
                                    "file",
                                    null,
                                    Paths.get(location)
                                            .toAbsolutePath()
                                            .normalize()
                                            .toUri()
                                            .getPath()
                                            .replaceFirst("(?s)(.)/$", "$1"),
                                    null));
        } catch (IllegalArgumentException | URISyntaxException e) {
            throw new UsageException(location + ": not a path or URI: " + e.getMessage());
        }
    }

    /**
     * A child of a folder. Unlike Flink's own constructor, this takes a colon in a name as text.
     */
    public static Path child(Path folder, String relative) {
        URI parent = folder.toUri();
        try {
            return new Path(
                    new URI(
                            parent.getScheme(),
                            parent.getAuthority(),
                            parent.getPath().replaceFirst("/$", "") + "/" + relative,
                            null,
                            null));
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException(e);
        }
    }

    public static boolean isLocal(Path path) {
        return "file".equals(path.toUri().getScheme());
    }

    public static java.nio.file.Path toLocal(Path path) {
        return new File(path.toUri().getPath()).toPath();
    }

    /** Local files are opened directly, since Flink reports a denial as a missing file. */
    public static InputStream open(Path file) throws IOException {
        return isLocal(file)
                ? Files.newInputStream(toLocal(file))
                : file.getFileSystem().open(file);
    }

    /** Writes a file that appears whole, or not at all. */
    public static void writeWhole(Path file, InputStream contents) throws IOException {
        RecoverableFsDataOutputStream out =
                file.getFileSystem().createRecoverableWriter().open(file);
        try {
            contents.transferTo(out);
        } catch (IOException e) {
            IOUtils.closeQuietly(out);
            throw e;
        }
        // This closes it, and S3's stream fails if it is closed again.
        out.closeForCommit().commit();
    }

    /** A local path without its scheme, or the URI. */
    public static String show(Path path) {
        // Flink prints hdfs:///x as hdfs:/x, which would be read back as a local path.
        return isLocal(path)
                ? path.toUri().getPath()
                : path.toString().replaceFirst("^([^:/]+):/(?!/)", "$1:///");
    }

    /** One line about a location that cannot be used. */
    public static UsageException unusable(Path path, Exception cause) {
        String why =
                Objects.toString(cause.getMessage(), cause.toString())
                        .lines()
                        .findFirst()
                        .orElse("");
        if (cause instanceof UnsupportedFileSystemSchemeException) {
            why = "no Flink file system plugin serves '" + path.toUri().getScheme() + "'";
        } else if (!isLocal(path) && why.matches(".*(NoSuchBucket|[Bb]ucket does not exist).*")) {
            why = "the bucket does not exist";
        } else if (!isLocal(path)
                && why.matches(
                        ".*(Status Code: 403|AccessDenied|InvalidAccessKeyId|SignatureDoesNotMatch).*")) {
            why = "access denied; check s3.access-key, s3.secret-key and the bucket's policy";
        } else if (why.contains("No AWS Credentials provided")) {
            why = "found no AWS credentials; set AWS_PROFILE, or s3.access-key and s3.secret-key";
        } else if (cause instanceof AccessDeniedException) {
            why = "permission denied";
        } else if (cause instanceof FileNotFoundException || cause instanceof NoSuchFileException) {
            why =
                    why.contains("Permission denied")
                            ? "permission denied"
                            : "no such file or folder";
        }
        return new UsageException(show(path) + ": " + why);
    }
}
