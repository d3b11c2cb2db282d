package dev.pollwatch.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.CliRun;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SchemaTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @EnumSource(names = {"ATHENA", "TRINO", "SPARK"})
    void everyTableHasADefinitionWithItsColumnsAndAView(Engine engine) throws IOException {
        String script = CliRun.ok("schema", HostileOutput.write(folder), "--engine", engine)
                .out();

        assertThat(script.lines().findFirst().orElseThrow()).contains("not tried");
        for (Table table : Table.values()) {
            String definition = script.substring(
                    script.indexOf("EXISTS raw_" + table.tableName()),
                    script.indexOf("VIEW " + table.tableName() + " AS"));
            table.columns()
                    .forEach(column -> assertThat(definition)
                            .containsPattern(
                                    "[`\"]" + column.name() + "[`\"] " + Pattern.quote(engine.type(column.type()))));
        }
        assertThat(script).contains(engine == Engine.TRINO ? "/it''s \"my\"" : "/it\\'s \"my\"", "map_zip_with");
    }

    @Test
    void athenaProjectsTheServicesAndDaysThatExist() throws IOException {
        assertThat(CliRun.ok("schema", HostileOutput.write(folder)).out())
                .contains(
                        "'projection.service.values' = 'it%27s a%2Fb%3Dc%252F+é'",
                        "'projection.date.range' = '2026-01-04,NOW'");
    }

    @Test
    void trinoGetsTheServicesUnescaped() throws IOException {
        assertThat(CliRun.ok("schema", HostileOutput.write(folder), "--engine=trino")
                        .out())
                .contains("partition_projection_values = ARRAY['it''s a/b=c%2F+é']");
    }

    @ParameterizedTest
    @EnumSource(names = {"ATHENA", "TRINO"})
    void whereAQueryMustNameItsServiceTheStacksViewHasThatColumn(Engine engine) throws IOException {
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            out.add(out.process("a,b", "host", "boot").segment(0, 1));
        }
        assertThat(CliRun.ok("schema", folder, "--engine", engine).out())
                .contains("'injected'", "needs WHERE service =", "own_functions, service FROM raw_stacks");
    }

    @Test
    void theDuckDbScriptWorksWithoutPollwatch() throws IOException, SQLException {
        String script = CliRun.ok("schema", HostileOutput.write(folder), "--engine", "duckdb")
                .out();
        try (Connection duckdb = DriverManager.getConnection("jdbc:duckdb:");
                Statement statement = duckdb.createStatement()) {
            statement.execute(script);
            ResultSet row = statement.executeQuery(
                    "SELECT sum(polls), human(histogram_quantile(histogram_sum(duration_histogram), 0.9)), min(service), (SELECT count(*) FROM samples) FROM spawn_windows");
            assertThat(row.next()).isTrue();
            assertThat(List.of(row.getString(1), row.getString(2), row.getString(3), row.getString(4)))
                    .containsExactly("1800", "20 ms", HostileOutput.SERVICE, "0");
        }
    }
}
