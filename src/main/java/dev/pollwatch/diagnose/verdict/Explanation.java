package dev.pollwatch.diagnose.verdict;

import dev.pollwatch.base.text.Human;
import dev.pollwatch.base.text.ShortNames;
import dev.pollwatch.base.text.Terminal;
import dev.pollwatch.diagnose.Detectors;
import dev.pollwatch.diagnose.rule.Condition;
import dev.pollwatch.diagnose.rule.Evidence;
import dev.pollwatch.diagnose.rule.Kind;
import dev.pollwatch.diagnose.rule.NearMiss;
import dev.pollwatch.diagnose.rule.Rule;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What {@code --explain} prints: the rule that decided, and each figure beside its limit. */
public record Explanation(Terminal out) {
    private static final int SHOWN_MISSES = 10;
    private static final String INDENT = "    ";

    /** A rule with the figures that it looked at. */
    public record Weighed(String rule, String meaning, List<Figure> figures) {}

    /** A figure beside its limit, such as {@code needs at least 10.0 ms}. */
    public record Figure(String name, boolean met, String seen, String limit) {}

    /** Empty if a release before 0.3 found it. */
    public static List<Weighed> of(Incident incident) {
        return incident.rule() == null || incident.evidence() == null
                ? List.of()
                : of(
                        Evidence.of(incident.rule(), incident.evidence()),
                        incident.kind().rules());
    }

    void incident(Incident incident) {
        List<Weighed> rules = of(incident);
        if (rules.isEmpty()) {
            out.line(INDENT + "No rule was stored, since a release before 0.3 found it.");
        }
        rules.forEach(this::print);
    }

    void nearMisses(List<NearMiss> misses) {
        out.heading(
                misses.isEmpty()
                        ? "No rule came within a factor of two of a limit."
                        : "Came near, and raised nothing there (the nearest of each rule)");
        for (NearMiss miss : misses.stream().limit(SHOWN_MISSES).toList()) {
            String host = miss.host() == null ? "" : "/" + miss.host();
            out.line("  %s%s at %s %s"
                    .formatted(miss.service(), host, Human.time(miss.startNs()), ShortNames.location(miss.subject()))
                    .stripTrailing());
            List<Rule<?>> rules = Detectors.KINDS.stream()
                    .map(Kind::rules)
                    .filter(all -> find(miss.rule(), all).isPresent())
                    .findFirst()
                    .orElse(List.of());
            of(Evidence.of(miss.rule(), miss.evidence()), rules).forEach(this::print);
        }
        out.more(misses.size() - SHOWN_MISSES, "rule");
    }

    /** The evidence of a cause also has the figures of the rule that raised its finding. */
    private static List<Weighed> of(Evidence evidence, List<Rule<?>> rules) {
        Rule<?> rule = find(evidence.rule(), rules).orElse(null);
        if (rule == null) {
            return List.of(new Weighed(
                    evidence.rule() + ", of another release", evidence.numbers().toString(), List.of()));
        }
        Stream<Rule<?>> raising = rules.stream()
                .filter(one -> one.cause() == null
                        && rule.cause() != null
                        && one.allConditions().stream()
                                .allMatch(its -> evidence.figures().containsKey(its.figure())));
        return Stream.concat(raising, Stream.of(rule))
                .map(one -> new Weighed(
                        one.id(),
                        one.meaning(),
                        Stream.concat(
                                        one.conditions().stream()
                                                .map(condition -> figure(condition, "needs", evidence)),
                                        Stream.ofNullable(one.graver())
                                                .map(condition -> figure(condition, "graver if", evidence)))
                                .toList()))
                .toList();
    }

    private static Figure figure(Condition<?> condition, String role, Evidence evidence) {
        Double seen = evidence.figures().get(condition.figure());
        return new Figure(
                condition.figure(),
                condition.isMetIn(evidence),
                seen == null ? "not measured" : condition.show(seen),
                role + " " + condition.describe(condition.limitIn(evidence)));
    }

    private void print(Weighed weighed) {
        out.paragraph(INDENT, "Rule " + weighed.rule + ": " + weighed.meaning);
        weighed.figures.forEach(one -> out.line(
                "%s  %-4s %s = %s; %s".formatted(INDENT, one.met ? "met" : "not", one.name, one.seen, one.limit)));
    }

    private static Optional<Rule<?>> find(String id, List<Rule<?>> rules) {
        return rules.stream().filter(rule -> rule.id().equals(id)).findFirst();
    }
}
