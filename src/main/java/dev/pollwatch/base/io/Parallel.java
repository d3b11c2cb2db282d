package dev.pollwatch.base.io;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;

/** Runs requests side by side, since an object store answers slowly but in parallel. */
public final class Parallel {
    /** A third of the connections that the S3 plugin allows. */
    private static final int THREADS = 32;

    private Parallel() {}

    /** The results in the order of the items, or the first failure in that order. */
    public static <T, R> List<R> map(Collection<T> items, IOFunction<T, R> request) throws IOException {
        List<R> results = new ArrayList<>();
        if (items.size() == 1) {
            results.add(request.apply(items.iterator().next()));
            return results;
        }
        ExecutorService pool = Executors.newFixedThreadPool(THREADS, new ExecutorThreadFactory("pollwatch-io"));
        try {
            List<Future<R>> pending = new ArrayList<>();
            for (T item : items) {
                pending.add(pool.submit(() -> request.apply(item)));
            }
            for (Future<R> result : pending) {
                results.add(result.get());
            }
            return results;
        } catch (ExecutionException e) {
            // The request's own exception, which is unchecked or an IOException.
            throw ExceptionUtils.<RuntimeException>asRuntimeException(e.getCause());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        } finally {
            pool.shutdownNow();
        }
    }

    /** The same for requests that each give a list. */
    public static <T, R> List<R> flatMap(Collection<T> items, IOFunction<T, List<R>> request) throws IOException {
        return map(items, request).stream().flatMap(List::stream).toList();
    }
}
