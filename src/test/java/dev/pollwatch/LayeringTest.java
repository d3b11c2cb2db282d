package dev.pollwatch;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.pollwatch.cli.Main;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

class LayeringTest {
    private static final String ROOT = "dev.pollwatch.";

    /** Each package, and the ones that it may use beside {@link #FOR_ALL}. All stand above it. */
    private static final String ALLOWED =
            """
            wire:
            text:
            io:
            config:
            stack:
            trace:     stack config
            segment:   io trace
            format1:   segment
            load:      io stack trace segment config
            ledger:    io trace segment
            discovery: io trace segment load ledger
            timeline:  config trace segment
            stats:     stack config trace segment timeline
            evidence:  trace segment timeline stats
            span:      config trace segment timeline stats
            findings:  stack config trace segment timeline stats evidence
            pipeline:  config trace segment timeline stats findings span
            table:     io config trace segment stats findings
            parquet:   trace segment timeline table span
            output:    io trace segment ledger table parquet
            assess:    segment findings table
            analyze:   config trace segment load discovery timeline stats findings pipeline table assess
            job:       format1 io config trace segment load discovery timeline stats findings pipeline table parquet output assess span ledger
            query:     stack io config trace segment findings table output assess
            serve:     segment assess query
            cli:       serve io config trace segment load discovery stats findings table output assess analyze job query
            """;

    private static final List<String> FOR_ALL = List.of("wire", "text");
    private static final JavaClasses MAIN =
            new ClassFileImporter()
                    .importUrl(Main.class.getProtectionDomain().getCodeSource().getLocation());

    @Test
    void aPackageUsesOnlyWhatItIsAllowed() {
        Map<String, List<String>> allowed = new LinkedHashMap<>();
        for (String line : ALLOWED.lines().toList()) {
            List<String> names = List.of(line.split(":? +|:"));
            List<String> usable = names.subList(1, names.size());
            assertThat(usable).as("above " + names.get(0)).isSubsetOf(allowed.keySet());
            allowed.put(names.get(0), usable);
        }
        Set<String> forbidden = new TreeSet<>();
        for (JavaClass user : MAIN) {
            String from = topPackage(user);
            assertThat(allowed).containsKey(from);
            for (Dependency use : user.getDirectDependenciesFromSelf()) {
                JavaClass used = use.getTargetClass().getBaseComponentType();
                String to = used.getName().startsWith(ROOT) ? topPackage(used) : from;
                if (!to.equals(from) && !FOR_ALL.contains(to) && !allowed.get(from).contains(to)) {
                    forbidden.add(from + " uses " + to);
                }
            }
        }
        assertThat(forbidden).isEmpty();
    }

    @Test
    void theLogicUsesFlinkOnlyToReachFiles() {
        noClasses()
                .that()
                .resideOutsideOfPackages(ROOT + "job..", ROOT + "cli..")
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
    void whatRunsOnAClusterNeitherExitsNorNeedsDuckDb() {
        noClasses()
                .that()
                .resideOutsideOfPackages(ROOT + "query..", ROOT + "serve..", ROOT + "cli..")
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
