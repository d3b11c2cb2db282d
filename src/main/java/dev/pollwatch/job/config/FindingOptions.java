package dev.pollwatch.job.config;

import dev.pollwatch.base.config.Detail;
import dev.pollwatch.base.config.Settings;
import dev.pollwatch.base.config.Threshold;
import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.diagnose.Detectors;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.Configuration;

/**
 * The options that steer findings. Each stands under {@code pollwatch.findings.}, and again under
 * {@code pollwatch.service.NAME.findings.} for one service.
 */
public final class FindingOptions {
    private static final Pattern SERVICE_KEY = Pattern.compile("(pollwatch\\.service\\.(.+)\\.)findings\\.[^.]+");

    private FindingOptions() {}

    /** Reads the thresholds for all services, and those that single services set over them. */
    public static Settings rules(Configuration settings, Detail detail) {
        Thresholds defaults = read(settings, PollwatchOptions.PREFIX, Thresholds.DEFAULT);
        Map<String, Thresholds> byService = new TreeMap<>();
        for (String key : settings.keySet()) {
            Matcher service = SERVICE_KEY.matcher(key);
            if (service.matches()) {
                byService.put(service.group(2), read(settings, service.group(1), defaults));
            }
        }
        return new Settings(
                settings.get(PollwatchOptions.WINDOW).toNanos(),
                detail,
                defaults,
                byService,
                AttributeOptions.read(settings));
    }

    /** The options of the service that a key speaks of, if it speaks of one. */
    static List<ConfigOption<?>> ofServiceIn(String key) {
        Matcher service = SERVICE_KEY.matcher(key);
        return service.matches() ? all(service.group(1)) : List.of();
    }

    static List<ConfigOption<?>> all(String prefix) {
        List<ConfigOption<?>> options = new ArrayList<>();
        for (Threshold threshold : Detectors.thresholds()) {
            options.add(option(prefix, threshold));
        }
        options.add(ignoredLocations(prefix));
        options.add(ignoredRoutes(prefix));
        options.add(ownCrates(prefix));
        return options;
    }

    private static Thresholds read(Configuration settings, String prefix, Thresholds inherited) {
        Thresholds thresholds = new Thresholds(
                inherited.overrides(),
                both(inherited.ignoredLocations(), settings.get(ignoredLocations(prefix), List.of())),
                settings.getOptional(ownCrates(prefix)).orElse(inherited.ownCrates()),
                both(inherited.ignoredRoutes(), settings.get(ignoredRoutes(prefix), List.of())));
        for (Threshold threshold : Detectors.thresholds()) {
            Object value = settings.getOptional(option(prefix, threshold)).orElse(null);
            if (value instanceof Duration time) {
                thresholds = thresholds.with(threshold, (double) time.toNanos());
            } else if (value instanceof Number number) {
                thresholds = thresholds.with(threshold, number.doubleValue());
            }
        }
        return thresholds;
    }

    private static ConfigOption<?> option(String prefix, Threshold threshold) {
        ConfigOptions.OptionBuilder key = ConfigOptions.key(prefix + "findings." + threshold.key());
        double value = threshold.defaultValue();
        ConfigOption<?> option = switch (threshold.unit()) {
            case TIME -> key.durationType().defaultValue(Duration.ofNanos((long) value));
            case COUNT -> key.longType().defaultValue((long) value);
            case RATIO -> key.doubleType().defaultValue(value);
        };
        return option.withDescription(threshold.description());
    }

    private static ConfigOption<List<String>> ownCrates(String prefix) {
        return ConfigOptions.key(prefix + "findings.own-crates")
                .stringType()
                .asList()
                .noDefaultValue()
                .withDescription(
                        "The crates whose functions findings name. By default they are worked out from the trace.");
    }

    private static ConfigOption<List<String>> ignoredLocations(String prefix) {
        return ConfigOptions.key(prefix + "findings.ignore-locations")
                .stringType()
                .asList()
                .noDefaultValue()
                .withDescription(
                        "Spawn locations to raise nothing about: `file:line:column`, `file:line`, `file` or `folder/`.");
    }

    private static ConfigOption<List<String>> ignoredRoutes(String prefix) {
        return ConfigOptions.key(prefix + "findings.ignore-routes")
                .stringType()
                .asList()
                .noDefaultValue()
                .withDescription(
                        "Routes that are never slow, failing or hung, such as a long poll: `/sync`, or `GET /sync` for one method.");
    }

    private static List<String> both(List<String> inherited, List<String> own) {
        return Stream.concat(inherited.stream(), own.stream()).toList();
    }
}
