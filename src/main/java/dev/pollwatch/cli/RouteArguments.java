package dev.pollwatch.cli;

import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** What {@code report}, {@code profile} and {@code compare} take beside the scope. */
final class RouteArguments {
    @Option(
            names = "--route",
            paramLabel = "ROUTE",
            description = "Only this route, or requests of this name. Can be repeated.")
    List<String> routes = new ArrayList<>();
}
