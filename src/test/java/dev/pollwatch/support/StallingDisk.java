package dev.pollwatch.support;

import java.io.IOException;
import java.net.URI;
import java.util.concurrent.Semaphore;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.RecoverableFsDataOutputStream;
import org.apache.flink.core.fs.RecoverableWriter;
import org.apache.flink.core.fs.local.LocalFileSystem;
import org.apache.flink.core.fs.local.LocalRecoverableWriter;

/** The local disk under {@code stalling:///}, where a sink that opens a file waits for a permit. */
public final class StallingDisk extends LocalFileSystem {
    public static final Semaphore PERMITS = new Semaphore(0);

    /** Runs before each file is committed. */
    public static volatile Runnable beforeCommit = () -> {};

    /** Flink finds this as a service. */
    public static final class Factory implements FileSystemFactory {
        @Override
        public String getScheme() {
            return "stalling";
        }

        @Override
        public FileSystem create(URI uri) {
            return new StallingDisk();
        }
    }

    @Override
    public LocalRecoverableWriter createRecoverableWriter() {
        return new LocalRecoverableWriter(this) {
            @Override
            public RecoverableFsDataOutputStream open(Path file) throws IOException {
                PERMITS.acquireUninterruptibly();
                return super.open(file);
            }

            @Override
            public RecoverableFsDataOutputStream.Committer recoverForCommit(RecoverableWriter.CommitRecoverable file)
                    throws IOException {
                beforeCommit.run();
                return super.recoverForCommit(file);
            }
        };
    }
}
