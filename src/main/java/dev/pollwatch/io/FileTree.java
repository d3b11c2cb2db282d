package dev.pollwatch.io;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.net.URI;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;
import org.apache.flink.util.TemporaryClassLoaderContext;
import org.apache.flink.util.WrappingProxy;

/** Lists Flink file systems. A folder that is absent, or vanishes meanwhile, is empty. */
public final class FileTree {
    private FileTree() {}

    public static List<FileStatus> children(Path folder) throws IOException {
        try {
            FileStatus[] entries = folder.getFileSystem().listStatus(folder);
            if (entries == null
                    && Locations.isLocal(folder)
                    && Files.exists(Locations.toLocal(folder))) {
                // Flink's local file system answers null for an unreadable folder too.
                throw new AccessDeniedException(Locations.show(folder));
            }
            return entries == null ? List.of() : Arrays.asList(entries);
        } catch (FileNotFoundException e) {
            return List.of();
        }
    }

    /** Visits every file below a folder. */
    public static void walk(Path folder, Consumer<FileStatus> visitor) throws IOException {
        if (!Locations.isLocal(folder)
                && walkFlat(
                        folder,
                        file -> {
                            visitor.accept(file);
                            return true;
                        })) {
            return;
        }
        for (FileStatus entry : children(folder)) {
            if (entry.isDir()) {
                walk(entry.getPath(), visitor);
            } else {
                visitor.accept(entry);
            }
        }
    }

    /**
     * Lists a whole prefix at a thousand keys a request, where folder by folder would take two
     * requests per segment. Flink's API has no such call, and the Hadoop file system behind its
     * plugins is in another class loader, hence the reflection. Returns false if there is none. It
     * stops when the visitor returns false.
     */
    public static boolean walkFlat(Path folder, Predicate<FileStatus> visitor) throws IOException {
        Object flink = folder.getFileSystem();
        while (flink instanceof WrappingProxy<?> proxy) {
            flink = proxy.getWrappedDelegate();
        }
        ClassLoader plugin = flink.getClass().getClassLoader();
        try (TemporaryClassLoaderContext context = TemporaryClassLoaderContext.of(plugin)) {
            Objects.requireNonNull(context);
            Method unwrap = flink.getClass().getMethod("getHadoopFileSystem");
            Class<?> pathType = plugin.loadClass("org.apache.hadoop.fs.Path");
            Class<?> statusType = plugin.loadClass("org.apache.hadoop.fs.FileStatus");
            Method listFiles =
                    unwrap.getReturnType().getMethod("listFiles", pathType, boolean.class);
            Method hasNext = listFiles.getReturnType().getMethod("hasNext");
            Method next = listFiles.getReturnType().getMethod("next");
            // Each plugin has its own copy of the adapter, in a package of its own.
            String adapters = unwrap.getDeclaringClass().getPackageName();
            Constructor<?> adapter =
                    plugin.loadClass(adapters + ".HadoopFileStatus").getConstructor(statusType);
            Object files =
                    listFiles.invoke(
                            unwrap.invoke(flink),
                            pathType.getConstructor(URI.class).newInstance(folder.toUri()),
                            true);
            for (boolean more = true; more && (Boolean) hasNext.invoke(files); ) {
                more = visitor.test((FileStatus) adapter.newInstance(next.invoke(files)));
            }
            return true;
        } catch (InvocationTargetException e) {
            if (e.getCause() instanceof FileNotFoundException) {
                return true;
            }
            throw e.getCause() instanceof IOException io ? io : new IOException(e.getCause());
        } catch (ReflectiveOperationException | LinkageError e) {
            return false;
        }
    }
}
