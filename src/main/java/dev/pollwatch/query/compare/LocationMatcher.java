package dev.pollwatch.query.compare;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Follows spawn locations across an edit. Lines move, but spawns in one file seldom change order, so each file's are
 * aligned as a diff would align them. The evidence for a pair is the same function in its samples, the same column, and
 * the same line, in that order of strength.
 */
final class LocationMatcher {
    private static final Pattern LOCATION = Pattern.compile("(.*):(\\d{1,9}):(\\d{1,9})", Pattern.DOTALL);

    /** What changes in the path of a dependency when it is upgraded. */
    private static final Pattern CRATE_VERSION = Pattern.compile("-\\d+\\.\\d+\\.\\d+[^/]*/");

    /** Cargo keeps a git dependency under its name and a hash, and then its revision. */
    private static final Pattern GIT_REVISION = Pattern.compile("-[0-9a-f]{16}/[0-9a-f]{7,40}/");

    /** What lies above a crate's folder depends on the machine that built it. */
    private static final Pattern ABOVE_CRATE = Pattern.compile("^.*/(?=[^/]+/src/)", Pattern.DOTALL);

    private LocationMatcher() {}

    private record Site(String text, String file, int line, int column, String function) {}

    /**
     * Takes each side's locations with their busiest function, or an empty text if they have no samples. Returns the
     * earlier location of each later one that has one.
     */
    static Map<String, String> match(Map<String, String> before, Map<String, String> after) {
        Map<String, List<Site>> earlier = byFile(before);
        Map<String, String> pairs = new TreeMap<>();
        byFile(after).forEach((file, later) -> align(earlier.getOrDefault(file, List.of()), later, pairs));
        return pairs;
    }

    private static Map<String, List<Site>> byFile(Map<String, String> locations) {
        return locations.entrySet().stream()
                .map(entry -> site(entry.getKey(), entry.getValue()))
                .sorted(Comparator.comparingInt(Site::line)
                        .thenComparingInt(Site::column)
                        .thenComparing(Site::text))
                .collect(Collectors.groupingBy(Site::file));
    }

    private static Site site(String text, String function) {
        Matcher parts = LOCATION.matcher(text);
        if (!parts.matches()) {
            return new Site(text, text, 0, 0, function);
        }
        String file = GIT_REVISION.matcher(parts.group(1).replace('\\', '/')).replaceAll("/");
        file = CRATE_VERSION.matcher(ABOVE_CRATE.matcher(file).replaceFirst("")).replaceAll("/");
        return new Site(text, file, Integer.parseInt(parts.group(2)), Integer.parseInt(parts.group(3)), function);
    }

    private static void align(List<Site> before, List<Site> after, Map<String, String> pairs) {
        // best[i][j] is the most evidence that any alignment of the sites from i and j on has.
        int[][] best = new int[before.size() + 1][after.size() + 1];
        for (int i = before.size() - 1; i >= 0; i--) {
            for (int j = after.size() - 1; j >= 0; j--) {
                best[i][j] = Math.max(
                        evidence(before.get(i), after.get(j)) + best[i + 1][j + 1],
                        Math.max(best[i + 1][j], best[i][j + 1]));
            }
        }
        int i = 0;
        int j = 0;
        while (i < before.size() && j < after.size()) {
            int evidence = evidence(before.get(i), after.get(j));
            if (evidence > 0 && best[i][j] == evidence + best[i + 1][j + 1]) {
                pairs.put(after.get(j++).text(), before.get(i++).text());
            } else if (best[i][j] == best[i + 1][j]) {
                i++;
            } else {
                j++;
            }
        }
    }

    private static int evidence(Site before, Site after) {
        boolean sameFunction = !before.function().isEmpty() && before.function().equals(after.function());
        return (sameFunction ? 4 : 0)
                + (before.column() == after.column() ? 2 : 0)
                + (before.line() == after.line() ? 1 : 0);
    }
}
