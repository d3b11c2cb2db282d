package dev.pollwatch.diagnose.rule;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.pollwatch.base.text.Human;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * Something that can be wrong. Its detector declares it.
 *
 * @param unit that of its worst value: {@code ns}, {@code bytes} or a plural noun
 * @param noun what its occurrences count
 * @param blame for a finding whose cause does not say
 * @param headline an incident in one clause
 */
public record Kind(
        String name,
        String title,
        String unit,
        String noun,
        Blame blame,
        Function<IncidentFacts, String> headline,
        List<Rule<?>> rules,
        Set<Trait> traits) {
    /** How its findings are grouped and ranked. */
    public enum Trait {
        /** It may be only the effect of another finding, which then ranks before it. */
        SYMPTOM,
        /** Its subject is a worker's id, which means nothing on another host. */
        ABOUT_ONE_WORKER,
        /** Its blame stands whatever the cause. */
        FIXED_BLAME,
        /** It says what happened to a route's requests, and a fault of the runtime may be why. */
        ABOUT_REQUESTS,
        /** Something keeps growing. That holds up no request, and is harmless once it levels off. */
        GROWTH
    }

    public Kind(
            String name,
            String title,
            String unit,
            String noun,
            Blame blame,
            Function<IncidentFacts, String> headline,
            Rule<?>... rules) {
        this(name, title, unit, noun, blame, headline, List.of(rules), Set.of());
    }

    public Kind with(Trait... all) {
        return new Kind(name, title, unit, noun, blame, headline, rules, Set.of(all));
    }

    /** With the rules that go on to find the cause, in their order. */
    public Kind causedBy(List<? extends Rule<?>> causes) {
        List<Rule<?>> all =
                Stream.<Rule<?>>concat(rules.stream(), causes.stream()).toList();
        return new Kind(name, title, unit, noun, blame, headline, all, traits);
    }

    public boolean is(Trait trait) {
        return traits.contains(trait);
    }

    /** Whose fault a finding with some cause is. */
    public Blame blame(@Nullable String cause) {
        for (Rule<?> rule : rules) {
            if (rule.cause() != null && rule.cause().name().equals(cause) && !is(Trait.FIXED_BLAME)) {
                return rule.cause().blame();
            }
        }
        return blame;
    }

    /** A value in its unit, such as {@code 60.1 ms} or {@code 3 tasks}. */
    public String value(long value) {
        return switch (unit) {
            case "ns" -> Human.duration(value);
            case "bytes" -> Human.bytes(value);
            default -> Human.count(value, StringUtils.chop(unit));
        };
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Kind kind && name.equals(kind.name);
    }

    @Override
    public int hashCode() {
        return name.hashCode();
    }

    @JsonValue
    @Override
    public String toString() {
        return name;
    }
}
