package dev.pollwatch.query.report;

import dev.pollwatch.base.text.Json;
import dev.pollwatch.query.Resources;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * The one front end, as a site's files or as a single file. All text from traces reaches it as JSON, which its scripts
 * put in text nodes.
 */
public final class PageFiles {
    public static final String STYLE = "report.css";
    public static final String LIBRARY = "echarts.js";
    public static final String SCRIPT = "report.js";

    private static final String ECHARTS = "/META-INF/resources/webjars/echarts/5.3.1/dist/echarts.min.js";
    private static final List<String> SCRIPTS = List.of(
            "text.js",
            "address.js",
            "sources.js",
            "charts.js",
            "heat-map.js",
            "flame-graph.js",
            "requests.js",
            "fleet.js",
            "overview.js",
            "incident.js",
            "route.js",
            "compare.js",
            "page.js");
    private static final Pattern PLACEHOLDER = Pattern.compile("\\{\\{(\\w+)}}");

    private PageFiles() {}

    /** The page that loads the other files, and asks the site for its data. */
    public static String linked() {
        return page(
                "<link rel=\"stylesheet\" href=\"" + STYLE + "\">",
                "<script src=\"" + LIBRARY + "\"></script>\n<script src=\"" + SCRIPT + "\"></script>");
    }

    /** The page with everything inside. Its security policy allows those parts, and no request. */
    static String selfContained(Object data) {
        String style = style();
        String library = library();
        String script = script();
        return page("""
                <meta http-equiv="Content-Security-Policy" content="default-src 'none'; \
                script-src %s %s; style-src %s; img-src data:; base-uri 'none'; form-action 'none'">
                <style>%s</style>""".formatted(hash(library), hash(script), hash(style), style), """
                <script id="data" type="application/json">%s</script>
                <script>%s</script>
                <script>%s</script>""".formatted(
                        Json.compact(data), library, script));
    }

    public static String style() {
        return resource(STYLE);
    }

    public static String library() {
        return resource(ECHARTS);
    }

    public static String script() {
        return SCRIPTS.stream().map(PageFiles::resource).collect(Collectors.joining("\n", "'use strict';\n", ""));
    }

    /** One pass, so that a placeholder inside the data stays text. */
    private static String page(String head, String scripts) {
        return PLACEHOLDER
                .matcher(resource("report.html"))
                .replaceAll(match -> Matcher.quoteReplacement(match.group(1).equals("head") ? head : scripts));
    }

    /** Browsers hash a script after they have normalised its line ends. */
    private static String resource(String name) {
        return Resources.text(PageFiles.class, name).replace("\r\n", "\n");
    }

    private static String hash(String text) {
        return "'sha256-" + Base64.getEncoder().encodeToString(DigestUtils.sha256(text)) + "'";
    }
}
