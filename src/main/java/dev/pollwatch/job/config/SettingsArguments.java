package dev.pollwatch.job.config;

import dev.pollwatch.segment.UsageException;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.YamlParserUtils;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that bring in any Flink or pollwatch option. */
public final class SettingsArguments {
    private static final int MAX_FILE_BYTES = 1 << 20;
    private static final int MAX_NESTING = 16;

    @Option(
            names = "--job",
            paramLabel = "FILE",
            description = "A YAML file of options, such as those in jobs/.")
    private @Nullable File jobFile;

    @Option(
            names = "-D",
            paramLabel = "KEY=VALUE",
            description = "Any Flink or pollwatch option. Wins over the job file.")
    private Map<String, String> properties = new LinkedHashMap<>();

    /** The job file with the {@code -D} options over it. */
    public Configuration load() {
        Configuration settings = jobFile == null ? new Configuration() : read(jobFile);
        properties.forEach(settings::setString);
        return settings;
    }

    /** Reads a file in the format of Flink's {@code config.yaml}, with flat or nested keys. */
    public static Configuration read(File file) {
        if (!file.isFile()) {
            throw new UsageException(file + ": no such job file");
        } else if (file.length() > MAX_FILE_BYTES) {
            throw new UsageException(file + ": a job file may have at most 1 MiB");
        }
        Object document;
        try {
            document =
                    YamlParserUtils.convertToObject(
                            decode(Files.readAllBytes(file.toPath())), Object.class);
        } catch (IOException | RuntimeException | StackOverflowError e) {
            String cause = String.valueOf(e.getMessage()).replaceAll("\\s+", " ").strip();
            throw new UsageException(file + ": cannot be read as YAML: " + cause);
        }
        Configuration settings = new Configuration();
        if (document instanceof Map<?, ?> options) {
            flatten(file, "", options, 0, settings);
        } else if (document != null) {
            throw new UsageException(file + ": expected lines of 'key: value'");
        }
        return settings;
    }

    /** Windows editors save UTF-8 or UTF-16 behind a byte order mark. */
    private static String decode(byte[] bytes) {
        boolean wide = bytes.length > 1 && (bytes[0] & 0xFE) == 0xFE && (bytes[1] & 0xFE) == 0xFE;
        String text = new String(bytes, wide ? StandardCharsets.UTF_16 : StandardCharsets.UTF_8);
        return text.startsWith("\uFEFF") ? text.substring(1) : text;
    }

    private static void flatten(
            File file, String prefix, Map<?, ?> options, int depth, Configuration settings) {
        if (depth > MAX_NESTING) {
            throw new UsageException(file + ": keys may nest at most " + MAX_NESTING + " deep");
        }
        options.forEach(
                (name, value) -> {
                    String key = prefix + name;
                    if (value instanceof Map<?, ?> nested) {
                        flatten(file, key + ".", nested, depth + 1, settings);
                    } else if (value == null) {
                        throw new UsageException(file + ": " + key + " has no value");
                    } else {
                        settings.setString(
                                key,
                                value instanceof List
                                        ? YamlParserUtils.toYAMLString(value)
                                        : value.toString());
                    }
                });
    }
}
