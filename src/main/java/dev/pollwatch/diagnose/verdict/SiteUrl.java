package dev.pollwatch.diagnose.verdict;

import dev.pollwatch.base.text.UsageException;
import dev.pollwatch.diagnose.rule.Finding;
import java.io.Serializable;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/**
 * The address of {@code pollwatch serve}, as browsers reach it.
 *
 * @param uri its path ends with a slash
 */
public record SiteUrl(URI uri) implements Serializable {
    private static final Duration BEFORE = Duration.ofMinutes(15);
    private static final Duration AFTER = Duration.ofMinutes(45);

    /** Reads an address. {@code option} names it in a message. */
    public static SiteUrl parse(String option, String url) {
        String problem = option + ": expected an address such as https://ops.example.com/pollwatch";
        if (!url.matches("(?i)https?://[a-z0-9.:\\[\\]-]+(/[\\w.~-]+)*/?")) {
            throw new UsageException(problem);
        }
        try {
            return new SiteUrl(new URI(url.endsWith("/") ? url : url + "/").parseServerAuthority());
        } catch (URISyntaxException e) {
            throw new UsageException(problem);
        }
    }

    /** The page of the incident that a finding belongs to, over an hour around it. */
    public String incidentOf(Finding finding) {
        Instant seen = Instant.EPOCH.plusNanos(finding.cases().endNs()).truncatedTo(ChronoUnit.MINUTES);
        return uri
                + "#view=incident&incident="
                + IncidentId.of(finding)
                + "&service="
                + URLEncoder.encode(finding.process().service(), StandardCharsets.UTF_8)
                + "&from="
                + seen.minus(BEFORE)
                + "&to="
                + seen.plus(AFTER);
    }
}
