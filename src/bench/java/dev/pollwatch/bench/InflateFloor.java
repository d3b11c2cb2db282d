package dev.pollwatch.bench;

import com.fulcrumgenomics.jlibdeflate.LibdeflateDecompressor;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Prints the CPU seconds that inflating a folder of segments takes: the floor for any reader. */
public final class InflateFloor {
    private InflateFloor() {}

    public static void main(String[] arguments) throws IOException {
        java.lang.management.ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        byte[] plain = new byte[512 << 20];
        long cpuNs = 0;
        try (Stream<Path> files = Files.walk(Path.of(arguments[0]));
                LibdeflateDecompressor inflater = new LibdeflateDecompressor()) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                byte[] stored = Files.readAllBytes(file);
                cpuNs -= clock.getCurrentThreadCpuTime();
                inflater.gzipDecompressEx(stored, 0, stored.length, plain, 0, plain.length);
                cpuNs += clock.getCurrentThreadCpuTime();
            }
        }
        System.out.println(cpuNs / 1e9);
    }
}
