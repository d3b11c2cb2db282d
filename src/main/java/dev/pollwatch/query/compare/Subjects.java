package dev.pollwatch.query.compare;

import dev.pollwatch.base.text.Human;
import dev.pollwatch.base.text.ShortNames;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Pairs the blocks of the two sides by the spawn location that they measure. */
final class Subjects {
    private static final double NOTEWORTHY_SHARE = 0.01;

    private Subjects() {}

    /** All polls together come first. Locations that only one side has are told to {@code notes}. */
    static List<Compared> pair(List<PollBlock> blocks, FunctionSamples functions, List<String> notes) {
        OneSide before = OneSide.of(blocks, false);
        OneSide after = OneSide.of(blocks, true);
        Map<String, String> pairs =
                LocationMatcher.match(before.busiestFunctions(functions), after.busiestFunctions(functions));
        List<Compared> subjects = new ArrayList<>();
        subjects.add(
                new Compared(Compared.Name.ALL_POLLS, Compared.Name.ALL_POLLS, before.overall(), after.overall(), 1));
        pairs.forEach((later, earlier) -> subjects.add(new Compared(
                Compared.Name.location(earlier),
                Compared.Name.location(later),
                before.at(earlier),
                after.at(later),
                Math.max(before.share(earlier), after.share(later)))));
        before.noteUnpaired(Set.copyOf(pairs.values()), notes);
        after.noteUnpaired(pairs.keySet(), notes);
        return subjects;
    }

    private record OneSide(boolean isAfter, List<PollBlock> overall, Map<String, List<PollBlock>> byLocation) {
        static OneSide of(List<PollBlock> blocks, boolean isAfter) {
            OneSide side = new OneSide(isAfter, new ArrayList<>(), new TreeMap<>());
            for (PollBlock block : blocks) {
                if (block.isAfter() == isAfter && block.overall()) {
                    side.overall.add(block);
                } else if (block.isAfter() == isAfter && block.spawnLoc() != null) {
                    side.byLocation
                            .computeIfAbsent(block.spawnLoc(), location -> new ArrayList<>())
                            .add(block);
                }
            }
            return side;
        }

        List<PollBlock> at(String location) {
            return byLocation.getOrDefault(location, List.of());
        }

        double share(String location) {
            return pollTime(at(location)) / Math.max(1, pollTime(overall));
        }

        Map<String, String> busiestFunctions(FunctionSamples functions) {
            return byLocation.keySet().stream()
                    .collect(Collectors.toMap(location -> location, location -> functions.busiest(isAfter, location)));
        }

        void noteUnpaired(Set<String> paired, List<String> notes) {
            String only = isAfter ? "Only after: " : "Only before: ";
            int minor = 0;
            for (String location : byLocation.keySet()) {
                if (paired.contains(location)) {
                    continue;
                }
                if (share(location) < NOTEWORTHY_SHARE) {
                    minor++;
                } else {
                    notes.add(only
                            + ShortNames.location(location)
                            + ", with "
                            + Human.percent(share(location), 1)
                            + " of poll time.");
                }
            }
            if (minor > 0) {
                notes.add(only + Human.count(minor, "location") + " with under 1% of poll time each.");
            }
        }

        private static double pollTime(List<PollBlock> blocks) {
            return blocks.stream().mapToDouble(PollBlock::durationSumNs).sum();
        }
    }
}
