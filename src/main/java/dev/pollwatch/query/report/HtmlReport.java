package dev.pollwatch.query.report;

import dev.pollwatch.query.Resources;
import dev.pollwatch.text.Json;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * The report as one page that needs nothing else. All text from traces reaches it as JSON, which
 * the scripts put in text nodes. Its security policy allows those scripts and no request.
 */
public final class HtmlReport {
    private static final String ECHARTS =
            "/META-INF/resources/webjars/echarts/5.3.1/dist/echarts.min.js";
    private static final List<String> SCRIPTS =
            List.of("text.js", "charts.js", "heat-map.js", "flame-graph.js", "page.js");
    private static final Pattern PLACEHOLDER = Pattern.compile("\\{\\{(\\w+)}}");

    private HtmlReport() {}

    public static String render(Report report) {
        String library = resource(ECHARTS);
        String script =
                SCRIPTS.stream()
                        .map(HtmlReport::resource)
                        .collect(Collectors.joining("\n", "'use strict';\n", ""));
        Map<String, String> parts =
                Map.of(
                        "hashes",
                        hash(library) + " " + hash(script),
                        "style",
                        resource("report.css"),
                        "data",
                        Json.compact(report),
                        "library",
                        library,
                        "script",
                        script);
        // One pass, so that a placeholder inside the data stays text.
        return PLACEHOLDER
                .matcher(resource("report.html"))
                .replaceAll(
                        match ->
                                Matcher.quoteReplacement(
                                        Objects.requireNonNull(parts.get(match.group(1)))));
    }

    /** Browsers hash a script after they have normalised its line ends. */
    private static String resource(String name) {
        return Resources.text(HtmlReport.class, name).replace("\r\n", "\n");
    }

    private static String hash(String script) {
        return "'sha256-" + Base64.getEncoder().encodeToString(DigestUtils.sha256(script)) + "'";
    }
}
