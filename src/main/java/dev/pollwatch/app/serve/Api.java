package dev.pollwatch.app.serve;

import dev.pollwatch.base.text.Json;
import dev.pollwatch.base.text.UsageException;
import dev.pollwatch.diagnose.verdict.IncidentId;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.query.Database;
import dev.pollwatch.query.compare.ComparisonPage;
import dev.pollwatch.query.compare.Selector;
import dev.pollwatch.query.report.FlameGraphs;
import dev.pollwatch.query.report.IncidentPage;
import dev.pollwatch.query.report.NewestData;
import dev.pollwatch.query.report.PageHead;
import dev.pollwatch.query.report.PartialAnswer;
import dev.pollwatch.query.report.Report;
import dev.pollwatch.query.report.RoutePage;
import dev.pollwatch.query.report.ServiceStatus;
import dev.pollwatch.query.report.ViewerLinks;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.eclipse.jetty.http.HttpStatus;
import org.jspecify.annotations.Nullable;

/** What can be asked under {@code /api/}. Only {@code report} is meant for other programs. */
final class Api {
    private static final List<String> SCOPE = List.of("service", "host", "route", "from", "to", "last");
    private static final Duration NEWEST_KEPT = Duration.ofSeconds(2);
    private static final long MINUTE_NS = 60_000_000_000L;

    /** Listing a bucket takes requests, and its data arrives once a minute at best. */
    private static final int NEWEST_KEPT_PER_COST = 20;

    private final Queries queries;
    private final @Nullable ViewerLinks viewer;
    private @Nullable NewestData newest;
    private long newestExpiresNs;

    private interface Reader {
        Object read(Database database, NewestData newest) throws IOException;
    }

    Api(Queries queries, @Nullable ViewerLinks viewer) {
        this.queries = queries;
        this.viewer = viewer;
    }

    CompletableFuture<Body> answer(String name, Parameters parameters) {
        parameters.allowOnly(
                switch (name) {
                    case "status" -> List.of();
                    case "incident" -> withScope("incident");
                    case "compare" -> withScope("before", "after");
                    default -> SCOPE;
                });
        Function<NewestData, Scope> scope = scope(parameters);
        Queries.Query query = switch (name) {
            case "status" -> opener -> Json.compact(newest(opener));
            case "report" ->
                opener -> {
                    try (Database database = opener.open(scope.apply(newest(opener)))) {
                        return Json.indented(database.answer(tables -> Report.summary(tables, false))) + "\n";
                    }
                };
            case "fleet" -> opener -> Json.compact(fleet(opener, scope));
            default -> reading(scope, reader(name, parameters));
        };
        Queries.Lane lane =
                Set.of("status", "fleet", "head").contains(name) ? Queries.Lane.VERDICTS : Queries.Lane.DETAILS;
        return queries.answer(List.of(name, parameters.values()), lane, query);
    }

    private Reader reader(String name, Parameters parameters) {
        return switch (name) {
            case "head" -> (database, end) -> PageHead.read(database, end.newestNs());
            case "overview" -> (database, end) -> Report.readQuickly(database, viewer);
            case "code" -> (database, end) -> FlameGraphs.read(database);
            case "route" -> (database, end) -> RoutePage.read(database);
            case "releases" -> (database, end) -> ComparisonPage.choices(database);
            case "incident" -> incident(parameters.required("incident"));
            case "compare" -> comparison(selector(parameters, "before"), selector(parameters, "after"));
            default -> throw new Refusal(HttpStatus.NOT_FOUND_404, "There is no such query.");
        };
    }

    private Queries.Query reading(Function<NewestData, Scope> scope, Reader reader) {
        return opener -> {
            NewestData end = newest(opener);
            try (Database database = opener.open(scope.apply(end))) {
                Object answer = database.answer(tables -> reader.read(tables, end));
                return Json.compact(PartialAnswer.of(answer, database));
            }
        };
    }

    /** An absent incident is no error: its alert is sent before its rows are committed. */
    private Reader incident(String id) {
        if (!IncidentId.isWellFormed(id)) {
            throw Refusal.badParameter("incident", "is not the id of an incident");
        }
        return (database, end) -> IncidentPage.read(database, id, viewer)
                .<Object>map(page -> page)
                .orElse(Map.of());
    }

    private static Reader comparison(Selector before, Selector after) {
        return (database, end) -> {
            try {
                return ComparisonPage.read(database, before, after);
            } catch (UsageException e) {
                throw new Refusal(HttpStatus.BAD_REQUEST_400, "parameters 'before' and 'after': " + e.getMessage());
            }
        };
    }

    private static Selector selector(Parameters parameters, String name) {
        if (parameters.all(name).isEmpty()) {
            throw Refusal.badParameter(name, "is missing");
        }
        try {
            return new Selector(name, parameters.all(name), Instant.now());
        } catch (UsageException e) {
            throw Refusal.badParameter(name, e.getMessage());
        }
    }

    private List<ServiceStatus> fleet(Site.Opener opener, Function<NewestData, Scope> asked) throws IOException {
        NewestData end = newest(opener);
        Scope scope = asked.apply(end);
        List<ServiceStatus> services = new ArrayList<>();
        for (String service : end.servicesSince(scope.fromNs()).stream()
                .filter(scope::hasService)
                .toList()) {
            try (Database database = opener.open(
                    new Scope(List.of(service), scope.hosts(), scope.fromNs(), scope.toNs(), scope.routes()))) {
                services.add(database.answer(tables -> ServiceStatus.read(tables, end.newestNs())));
            }
        }
        services.sort(ServiceStatus.WORST_FIRST);
        return services;
    }

    /** Checks the parameters now, and leaves {@code last} until the newest data is known. */
    private static Function<NewestData, Scope> scope(Parameters parameters) {
        Scope scope = parameters.scope();
        OptionalLong lastNs = parameters.lastNs();
        return end -> {
            Long newestNs = end.newestNs();
            if (lastNs.isEmpty() || newestNs == null) {
                return scope;
            }
            long fromNs = Math.floorDiv(newestNs - lastNs.getAsLong(), MINUTE_NS) * MINUTE_NS;
            return new Scope(scope.services(), scope.hosts(), fromNs, scope.toNs(), scope.routes());
        };
    }

    private synchronized NewestData newest(Site.Opener opener) throws IOException {
        long startNs = System.nanoTime();
        if (newest == null || startNs - newestExpiresNs > 0) {
            try (Database database = opener.open(Scope.ALL)) {
                newest = NewestData.read(database, Scope.parseTime("now", Instant.now()));
            }
            long costNs = System.nanoTime() - startNs;
            newestExpiresNs =
                    startNs + Math.min(MINUTE_NS, Math.max(NEWEST_KEPT.toNanos(), NEWEST_KEPT_PER_COST * costNs));
        }
        return newest;
    }

    private static List<String> withScope(String... names) {
        return Stream.concat(SCOPE.stream(), Stream.of(names)).toList();
    }
}
