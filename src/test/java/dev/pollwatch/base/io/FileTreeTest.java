package dev.pollwatch.base.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileTreeTest {
    @TempDir
    Path folder;

    @Test
    void aBrokenLinkHidesNoOtherEntry() throws IOException {
        Files.createFile(folder.resolve("kept"));
        Files.createSymbolicLink(folder.resolve(".link"), folder.resolve("nowhere"));

        assertThat(names(folder)).containsExactlyInAnyOrder("kept", ".link");
    }

    @Test
    void neitherDoesAFileThatIsCommittedMeanwhile() throws Exception {
        Files.createFile(folder.resolve("kept"));
        ExecutorService writer = Executors.newSingleThreadExecutor();
        try {
            Future<?> commits = writer.submit(() -> {
                for (int i = 0; i < 5_000; i++) {
                    Path draft = Files.createFile(folder.resolve(".draft" + i));
                    Files.delete(Files.move(draft, folder.resolve("part" + i)));
                }
                return null;
            });
            do {
                assertThat(names(folder)).contains("kept");
            } while (!commits.isDone());
            commits.get();
        } finally {
            writer.shutdownNow();
        }
    }

    @Test
    void onlyAnAbsentFolderIsEmpty() throws IOException {
        Path unmounted = Files.createSymbolicLink(folder.resolve("link"), folder.resolve("disk"));
        Path loop = Files.createSymbolicLink(folder.resolve("loop"), folder.resolve("loop"));

        assertThat(names(folder.resolve("absent"))).isEmpty();
        assertThatThrownBy(() -> names(unmounted)).isInstanceOf(IOException.class);
        assertThatThrownBy(() -> names(loop)).isInstanceOf(IOException.class);
    }

    private static List<String> names(Path folder) throws IOException {
        return FileTree.children(Locations.resolve(folder.toString())).stream()
                .map(entry -> entry.getPath().getName())
                .toList();
    }
}
