package dev.pollwatch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** The code that the set-up page shows is that of the examples, which are compiled. */
class ExamplesTest {
    private static final Pattern SNIPPET = Pattern.compile("```(?:rust|toml)\n(.*?)\n(.*?)```", Pattern.DOTALL);

    @Test
    void everySnippetNamesAnExampleAndIsInIt() throws IOException {
        List<MatchResult> snippets = SNIPPET.matcher(Files.readString(Path.of("docs/setup.md")))
                .results()
                .toList();

        assertThat(snippets).hasSizeGreaterThan(4);
        for (MatchResult snippet : snippets) {
            assertThat(snippet.group(1)).matches("(//|#) examples/\\S+");
            String example = Files.readString(Path.of(snippet.group(1).split(" ")[1]));
            assertThat(unindented(example)).contains(unindented(snippet.group(2)));
        }
    }

    private static String unindented(String code) {
        return code.lines().map(String::strip).collect(Collectors.joining("\n"));
    }
}
