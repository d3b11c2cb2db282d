package dev.pollwatch.job.config;

import dev.pollwatch.diagnose.verdict.SiteUrl;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.jspecify.annotations.Nullable;

/** Where findings go as they arise. */
public record AlertSettings(
        PollwatchOptions.AlertFormat format,
        List<AlertmanagerPeer> peers,
        @Nullable SiteUrl site,
        Duration maxAge) implements Serializable {

    static AlertSettings of(Configuration options) {
        return new AlertSettings(
                options.get(PollwatchOptions.ALERT_FORMAT),
                options.get(PollwatchOptions.ALERTMANAGER_URL, List.of()).stream()
                        .distinct()
                        .map(url -> AlertmanagerPeer.of(url, options))
                        .toList(),
                options.getOptional(PollwatchOptions.SITE_URL)
                        .map(url -> SiteUrl.parse(PollwatchOptions.SITE_URL.key(), url))
                        .orElse(null),
                options.get(PollwatchOptions.ALERT_MAX_AGE));
    }
}
