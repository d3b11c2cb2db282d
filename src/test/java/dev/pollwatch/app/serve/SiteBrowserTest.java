package dev.pollwatch.app.serve;

import static dev.pollwatch.query.HostileOutput.PRINTED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.diagnose.verdict.SiteUrl;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.query.Database;
import dev.pollwatch.query.HostileOutput;
import dev.pollwatch.query.Recorded;
import dev.pollwatch.query.SyntheticOutput;
import dev.pollwatch.query.report.Report;
import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.support.Browser;
import dev.pollwatch.support.MockBucket;
import dev.pollwatch.support.TestCluster;
import dev.pollwatch.support.ToyHost;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.openqa.selenium.Keys;
import org.openqa.selenium.interactions.Actions;

/** Follows real paths through the site in Chromium. */
@Tag("slow")
class SiteBrowserTest {
    private static Browser browser;

    @TempDir
    Path folder;

    private Served site;

    /** The ways in which people use the site. */
    enum User {
        DESKTOP(1400),
        PHONE(390),
        KEYBOARD(1400);

        final int widthPx;

        User(int widthPx) {
            this.widthPx = widthPx;
        }

        void follow(String selector, String text) throws Exception {
            browser.text("main");
            assertThat(browser.scrollsSideways()).isFalse();
            if (this == KEYBOARD) {
                browser.tabAndEnter(selector, text);
            } else {
                browser.click(selector, text);
            }
        }
    }

    @BeforeAll
    static void startBrowser() {
        browser = new Browser();
    }

    @AfterAll
    static void stopBrowser() {
        if (browser != null) {
            browser.close();
        }
    }

    @AfterEach
    void thePageLoggedNothingAndAskedOnlyTheSite() throws Exception {
        try (Served served = site) {
            assertThat(browser.requests())
                    .isNotEmpty()
                    .allMatch(url -> url.startsWith(served.address().toString()));
            browser.open("about:blank", User.DESKTOP.widthPx);
            assertThat(browser.log()).isEmpty();
        }
    }

    private void open(Path out, User user) throws Exception {
        site = Served.start(out);
        browser.open(site.address(), user.widthPx);
    }

    private static Path storefront(String name) {
        return Recorded.of("testdata/requests/" + name, "--window", "2s").out();
    }

    @ParameterizedTest
    @EnumSource
    void fromTheFleetToTheGuiltyFunction(User user) throws Exception {
        open(storefront("two-faults"), user);
        assertThat(browser.text("#scope")).contains("Newest data is");
        user.follow(".service .incident", "/search");

        assertThat(browser.find("#incident h1", "rank_results_on_the_worker")
                        .getLocation()
                        .getY())
                .isLessThan(400);
        assertThat(browser.text("#workers")).contains("worker 0", "worker 1", "Polls that waited");
        assertThat(browser.text("#code"))
                .contains("rank_results_on_the_worker")
                .doesNotContain("hyper", "read_fraud_rules");
        assertThat(browser.scrollsSideways()).isFalse();
        assertThat(browser.find("nav a", "Fleet").isDisplayed()).isTrue();

        browser.driver().navigate().refresh();
        browser.find("#incident h1", "rank_results_on_the_worker");
        browser.driver().navigate().back();
        browser.find("h1", "needs attention");
        user.follow(".service .incident", "/checkout");
        browser.find("#workers h4", "Requests that were held up");
    }

    @Test
    void anOutageShowsWhomItWaitedForAndItsEffects() throws Exception {
        User user = User.values()[0];
        open(Recorded.of("testdata/waits/stuck-source").out(), user);
        user.follow(".service .incident", "fetch_source");

        assertThat(browser.text("#incident")).contains("Waited for", "by who stopped first");
        user.follow("p.effect a", "thumbnail");
        browser.find("#steps td", "take_encoder");
    }

    @ParameterizedTest
    @EnumSource
    void fromASlowRouteToItsStepAndOneRequest(User user) throws Exception {
        open(storefront("small-pool"), user);
        user.follow(".service h2 a", "");
        user.follow("#requests td a", "/checkout");
        user.follow("#steps td a", "pool_acquire");
        assertThat(browser.text("#steps")).contains("pool_acquire awaits").doesNotContain("payment awaits");

        user.follow(".request:not([open]) summary", "/checkout");
        String chosen = browser.focused().getText();
        browser.driver().navigate().refresh();
        assertThat(browser.find(".request[open] summary", "").getText()).isEqualTo(chosen);
        assertThat(browser.text(".request[open] .lane.chosen")).contains("pool_acquire");
    }

    @ParameterizedTest
    @EnumSource
    void anAlertsLinkLeadsToItsIncidentAndToItsHost(User user) throws Exception {
        site = Served.start(
                Recorded.notableFleet(), "--site-url", "http://localhost/ops", "--viewer-url", "http://localhost:3000");
        Finding finding;
        try (Database database =
                Database.open(new OutputFolder(Recorded.notableFleet().toString()), Scope.ALL, folder)) {
            finding = Report.assess(database).incidents().stream()
                    .filter(incident -> incident.headline().contains("load_tax_table"))
                    .findFirst()
                    .orElseThrow()
                    .findings()
                    .get(0);
        }
        browser.open(SiteUrl.parse("", site.address() + "ops").incidentOf(finding), user.widthPx);

        assertThat(browser.text("#incident")).contains("load_tax_table", "web-2");
        assertThat(browser.text("#workers")).contains("--detail notable", "See every event in dial9's viewer");
        user.follow("#hosts a", "web-2");
        browser.find("#verdict .eyebrow", "web-2");
        assertThat(browser.text("#totals")).contains("1 host");
    }

    @Test
    void theFleetLeadsToARouteThatIsSlower() throws Exception {
        open(storefront("small-pool"), User.DESKTOP);
        assertThat(browser.text(".service .headline")).matches(".*, since \\d\\d:\\d\\d:\\d\\d, on web-1");
        browser.click(".service .incident", "/products");
        browser.click("dd a", "/products");
        assertThat(browser.text("#steps")).contains("pool_acquire awaits");

        browser.click("nav a", "Overview");
        assertThat(browser.text("main")).containsSubsequence("Incidents", "Slower route", "Requests");
    }

    @Test
    void draggingAcrossAChartNarrowsTheTime() throws Exception {
        open(storefront("two-faults"), User.DESKTOP);
        browser.click("nav a", "Overview");
        String whole = browser.text("#totals .tiles b");
        new Actions(browser.driver())
                .moveToElement(browser.scrollTo(".chart canvas", ""), -120, 0)
                .clickAndHold()
                .moveByOffset(20, 0)
                .moveByOffset(20, 0)
                .release()
                .perform();

        browser.find(".chip", "time");
        assertThat(browser.driver().getCurrentUrl()).contains("from=", "to=");
        assertThat(browser.text("#totals .tiles b")).isNotEqualTo(whole);
        assertThat(browser.text("#verdict")).doesNotContain("rank_results_on_the_worker");
        browser.click(".chip", "time");
        assertThat(browser.text("#totals .tiles b")).isEqualTo(whole);
    }

    @Test
    void twoReleasesDifferInOneFunction() throws Exception {
        open(Recorded.releases(), User.DESKTOP);
        browser.click("nav a", "Compare");
        browser.find("#sides a", "application.version 1.0.1 with 1.1.0");
        browser.click("#sides input[name=before]", "");
        browser.press("application.version=1.0.0", Keys.TAB, "application.version=1.1.0", Keys.ENTER);

        assertThat(browser.text("#comparison")).contains("regressed");
        browser.find("#comparison td", "price_order");
        assertThat(browser.find(".flame button", "price_order").getDomAttribute("style"))
                .contains("--more");
    }

    @Test
    void aNewFaultShowsWithoutAReloadWhileAWatchRuns() throws Exception {
        Path out = folder.resolve("out");
        open(out, User.DESKTOP);
        browser.find("main", "not a pollwatch output");

        MockBucket bucket = MockBucket.create();
        long nowMs = System.currentTimeMillis();
        ToyHost host = ToyHost.of("a", nowMs - 120_000);
        host.upload(bucket, 0, nowMs);
        try (TestCluster cluster = new TestCluster();
                TestCluster.Job job = cluster.watch(bucket.uri(), out, "pollwatch.watch.flush-after=1s")) {
            job.commitUntil("the host is healthy", () -> browser.count(".service.healthy") == 1);
            bucket.put(host.key(1), host.stuckSegment(1), nowMs);
            job.commitUntil("the host is stuck", () -> browser.count(".service.critical .states") == 1);
        }
        assertThat(browser.text(".service")).contains("wait_for_lock", "a has a worker that is still stuck");

        Files.move(out, folder.resolve("away"));
        browser.find("#trouble", "What is shown may be out of date");
        assertThat(browser.text(".service")).contains("wait_for_lock");
        browser.driver().get("about:blank");
        assertThat(browser.log()).allMatch(line -> line.contains("503"));
    }

    @Test
    void aFileThatWasLeftOutIsNamedAboveTheRest() throws Exception {
        Path out = HostileOutput.write(folder);
        Files.createFile(out.resolve("findings/<b>mine.parquet"));
        open(out, User.PHONE);

        browser.find("#left-out", "1 file left out");
        assertThat(browser.text("#left-out")).contains("<b>mine.parquet: not in a service=");
        assertThat(browser.count(".service")).isOne();
        assertThat(browser.scrollsSideways()).isFalse();
    }

    @Test
    void anEmptyOutputSaysSo() throws Exception {
        new SyntheticOutput(folder).close();
        open(folder, User.PHONE);
        browser.find("h1", "There is no data yet");
    }

    @Test
    void hostileTextStaysTextInEveryView() throws Exception {
        open(HostileOutput.withRequests(folder), User.DESKTOP);
        browser.click(".service .incident", PRINTED);
        for (String part : List.of("#incident h1", "#incident dd", ".message", "#workers", "#code", "#hosts")) {
            browser.find(part, "<img src onerror");
        }
        browser.click("#hosts a", PRINTED);
        for (String part : List.of(".chip", "#verdict", ".completeness", ".heat", "#locations", "#code")) {
            browser.find(part, PRINTED);
        }
        browser.click("#requests td a", PRINTED);
        browser.click("#steps td a", PRINTED);
        for (String part : List.of("h1", ".wait", ".lane.chosen", ".attributes")) {
            browser.find(part, PRINTED);
        }
        browser.click("nav a", "Compare");
        browser.click(".chip", "host");
        browser.click("#sides a", PRINTED);
        browser.find("#comparison", PRINTED);
        assertThat(browser.count("img")).isZero();
        assertThat(browser.count("script")).isEqualTo(2);
    }
}
