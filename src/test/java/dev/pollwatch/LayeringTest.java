package dev.pollwatch;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.pollwatch.cli.Main;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LayeringTest {
    private static final String ROOT = "dev.pollwatch.";

    /** Each group uses only those before it. */
    private static final List<String> GROUPS =
            List.of("base", "trace", "ingest", "summary", "rebuild", "diagnose", "store", "job", "query", "app", "cli");

    private static final JavaClasses MAIN = new ClassFileImporter()
            .importUrl(Main.class.getProtectionDomain().getCodeSource().getLocation());

    @Test
    void aGroupUsesOnlyThoseBeforeIt() {
        Set<String> forbidden = new TreeSet<>();
        for (JavaClass user : MAIN) {
            assertThat(GROUPS).contains(topPackage(user));
            for (Dependency use : user.getDirectDependenciesFromSelf()) {
                JavaClass used = use.getTargetClass().getBaseComponentType();
                if (used.getName().startsWith(ROOT)
                        && GROUPS.indexOf(topPackage(used)) > GROUPS.indexOf(topPackage(user))) {
                    forbidden.add(user.getName() + " uses " + used.getName());
                }
            }
        }
        assertThat(forbidden).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"base", "ingest", "rebuild", "diagnose", "store"})
    void thePackagesOfAGroupFormNoCycle(String group) {
        slices().matching(ROOT + "(" + group + ".*)").should().beFreeOfCycles().check(MAIN);
    }

    @Test
    void theLogicUsesFlinkOnlyToReachFiles() {
        noClasses()
                .that()
                .resideOutsideOfPackages(ROOT + "job..", ROOT + "cli..")
                .should()
                .dependOnClassesThat(resideInAPackage("org.apache.flink..")
                        .and(not(resideInAnyPackage("org.apache.flink.core.fs..", "org.apache.flink.util.."))))
                .check(MAIN);
    }

    @Test
    void whatRunsOnAClusterNeitherExitsNorNeedsDuckDb() {
        noClasses()
                .that()
                .resideOutsideOfPackages(ROOT + "query..", ROOT + "app.serve..", ROOT + "cli..")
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

    private static String topPackage(JavaClass type) {
        return type.getPackageName().substring(ROOT.length()).replaceFirst("\\..*", "");
    }
}
