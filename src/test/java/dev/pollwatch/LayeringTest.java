package dev.pollwatch;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LayeringTest {
    /** Each package may use only those before it. */
    private static final List<String> LAYERS =
            Stream.of(
                            "wire",
                            "trace",
                            "segment",
                            "discovery",
                            "timeline",
                            "diagnose",
                            "pipeline",
                            "table",
                            "summary",
                            "job",
                            "query",
                            "cli")
                    .map(name -> "dev.pollwatch." + name + "..")
                    .toList();

    private static final JavaClasses MAIN = new ClassFileImporter().importPath("target/classes");

    @Test
    void everyClassHasALayerAndUsesNoLaterOne() {
        classes().should().resideInAnyPackage(layers(0, LAYERS.size())).check(MAIN);
        for (int layer = 0; layer < LAYERS.size() - 1; layer++) {
            noClasses()
                    .that()
                    .resideInAPackage(LAYERS.get(layer))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(layers(layer + 1, LAYERS.size()))
                    .check(MAIN);
        }
    }

    @Test
    void theLogicUsesFlinkOnlyToReachFiles() {
        noClasses()
                .that()
                .resideInAnyPackage(layers(0, LAYERS.indexOf("dev.pollwatch.job..")))
                .should()
                .dependOnClassesThat(
                        resideInAPackage("org.apache.flink..")
                                .and(
                                        not(
                                                resideInAnyPackage(
                                                        "org.apache.flink.core.fs..",
                                                        "org.apache.flink.util.."))))
                .check(MAIN);
    }

    @Test
    void queriesNeedNoJob() {
        noClasses()
                .that()
                .resideInAPackage("dev.pollwatch.query..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("dev.pollwatch.job..")
                .check(MAIN);
    }

    @Test
    void whatRunsOnAClusterNeitherExitsNorNeedsDuckDb() {
        noClasses()
                .that()
                .resideInAnyPackage(layers(0, LAYERS.indexOf("dev.pollwatch.query..")))
                .should()
                .callMethod(System.class, "exit", int.class)
                .orShould()
                .callMethod(Runtime.class, "exit", int.class)
                .orShould()
                .callMethod(Runtime.class, "halt", int.class)
                .orShould()
                .dependOnClassesThat()
                .resideInAnyPackage("org.duckdb..", "java.sql..")
                .check(MAIN);
    }

    private static String[] layers(int from, int to) {
        return LAYERS.subList(from, to).toArray(String[]::new);
    }
}
