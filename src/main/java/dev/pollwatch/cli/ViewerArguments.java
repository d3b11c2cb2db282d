package dev.pollwatch.cli;

import dev.pollwatch.query.report.ViewerLinks;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where {@code report} and {@code serve} link their examples to. */
final class ViewerArguments {
    @Option(
            names = "--viewer-url",
            paramLabel = "URL",
            description = "Where 'dial9 serve' shows the same segments. Each example then links to its moment.")
    private @Nullable String url;

    @Nullable
    ViewerLinks links() {
        return url == null ? null : new ViewerLinks(url);
    }
}
