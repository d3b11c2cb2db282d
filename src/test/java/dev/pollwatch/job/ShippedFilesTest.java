package dev.pollwatch.job;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.pollwatch.job.config.JobCommand;
import dev.pollwatch.job.config.JobSettings;
import dev.pollwatch.job.config.PollwatchOptions;
import dev.pollwatch.job.config.S3Credentials;
import dev.pollwatch.store.table.Table;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.configuration.YamlParserUtils;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

/** The examples in {@code jobs} and {@code conf} stay in step with the options and the tables. */
class ShippedFilesTest {
    @Test
    void theBackfillJobLoads() {
        JobSettings settings = settings(new JobCommand.Backfill(), "--job", "jobs/backfill.yaml");
        assertThat(settings.discovery().scope().services()).containsExactly("shop");
        assertThat(settings.discovery().scope().hasFrom()).isTrue();
    }

    @Test
    void theWatchJobLoads() {
        JobSettings settings = settings(new JobCommand.Watch(), "--job", "jobs/watch.yaml");
        assertThat(settings.alerts().format()).isEqualTo(PollwatchOptions.AlertFormat.JSON);
        assertThat(settings.discovery().inputs()).containsExactly("s3://my-traces/dial9-traces");
    }

    @Test
    void theDeploymentsArgumentsLoadAndItsJarIsInTheImage() throws Exception {
        JsonNode deployment = deployment();
        List<String> arguments =
                deployment.at("/job/args").valueStream().map(JsonNode::asText).toList();
        assertThat(arguments.get(0)).isEqualTo("watch");
        JobSettings settings =
                settings(new JobCommand.Watch(), arguments.stream().skip(1).toArray(String[]::new));
        assertThat(deployment
                        .at("/flinkConfiguration/execution.checkpointing.dir")
                        .asText())
                .startsWith(settings.output() + "/_pollwatch/");
        assertThat(deployment.at("/job/jarURI").asText()).isEqualTo("local:///opt/flink/usrlib/pollwatch-job.jar");
        assertThat(new File("jobs/Dockerfile")).content().contains("pollwatch-job.jar /opt/flink/usrlib/");
    }

    @Test
    void lifecycleRulesExpireEveryTableButSegmentsAndNothingElse() throws IOException {
        List<String> expiring = new ArrayList<>();
        for (JsonNode rule : new ObjectMapper()
                .readTree(new File("conf/bucket-lifecycle.json"))
                .get("Rules")) {
            if (rule.path("Expiration").has("Days")) {
                expiring.add(rule.at("/Filter/Prefix").asText());
            }
        }
        assertThat(expiring)
                .containsExactlyInAnyOrderElementsOf(Arrays.stream(Table.values())
                        .filter(table -> table != Table.SEGMENTS)
                        .map(table -> "pollwatch/" + table.tableName() + "/")
                        .toList());
    }

    @Test
    void aVersionedBucketFreesWhatHasExpiredOrBeenMerged() throws IOException {
        assertThat(new ObjectMapper()
                        .readTree(new File("conf/bucket-lifecycle.json"))
                        .findParents("NoncurrentVersionExpiration"))
                .singleElement()
                .matches(rule -> rule.at("/Filter/Prefix").asText().equals("pollwatch/"))
                .matches(
                        rule -> rule.at("/Expiration/ExpiredObjectDeleteMarker").asBoolean());
    }

    @Test
    void theDeploymentComesBackAfterAFailureAndFindsCredentialsAsTheLauncherDoes() throws Exception {
        JsonNode options = deployment().get("flinkConfiguration");
        assertThat(options.path("kubernetes.operator.job.restart.failed").asText())
                .isEqualTo("true");
        assertThat(options.path(S3Credentials.KEY).asText()).isEqualTo(S3Credentials.PROVIDERS);
    }

    private static JsonNode deployment() throws Exception {
        return new ObjectMapper()
                .valueToTree(YamlParserUtils.loadYamlFile(new File("jobs/flink-deployment.yaml"))
                        .get("spec"));
    }

    private static JobSettings settings(JobCommand command, String... arguments) {
        new CommandLine(command).setCaseInsensitiveEnumValuesAllowed(true).parseArgs(arguments);
        return JobSettings.of(command.load(), command.continuous(), true);
    }
}
