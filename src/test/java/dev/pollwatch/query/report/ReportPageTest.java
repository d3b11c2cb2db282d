package dev.pollwatch.query.report;

import static dev.pollwatch.query.SyntheticOutput.MS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.query.HostileOutput;
import dev.pollwatch.query.Recorded;
import dev.pollwatch.query.SyntheticFleet;
import dev.pollwatch.query.SyntheticOutput;
import dev.pollwatch.support.Browser;
import dev.pollwatch.support.CliRun;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.commons.lang3.ArrayUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.Rectangle;
import org.openqa.selenium.WebElement;

/** Opens one-file pages in Chromium. Each must log nothing, and request nothing but itself. */
@Tag("slow")
class ReportPageTest {
    private static final String ON_CPU = ".flame-card ";
    private static Browser browser;

    @TempDir
    Path folder;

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

    private void open(Path out, String... flags) {
        Path page = folder.resolve("report.html");
        Object[] arguments = {"report", out, "--html", page, "--viewer-url", "http://localhost:3000"};
        assertThat(CliRun.ok(ArrayUtils.addAll(arguments, (Object[]) flags)).err())
                .contains(page.toUri().toString());
        browser.open(page.toUri(), 1400);
    }

    @AfterEach
    void thePageLoggedNothingAndRequestedOnlyItself() throws IOException {
        assertThat(browser.log()).isEmpty();
        assertThat(browser.requests())
                .containsOnly(folder.resolve("report.html").toUri().toString());
    }

    private static int frameWidth(String function) throws Exception {
        return browser.find(ON_CPU + ".flame button", function).getSize().getWidth();
    }

    @Test
    void theFleetLeadsWithTheFrozenRuntimeWhoseBlockIsAsWideAsItsTime() throws Exception {
        open(Recorded.fleet());
        assertThat(browser.text("h1")).contains("wait_for_lock");
        assertThat(browser.find(".row.incident", "Frozen runtime").getText())
                .contains("on web-4", "wait_for_lock", "24.0 s")
                .doesNotContain("0 ns");
        assertThat(browser.text("#incidents")).contains("load_tax_table", "render_invoice");
        browser.find("#totals canvas", "");
        browser.click("nav a", "Code");
        browser.click(".pills a", "Blocked in polls");
        WebElement blocked = browser.find(".flame-card", "Blocked in polls");
        assertThat(blocked.findElement(By.cssSelector("[title$=wait_for_lock]"))
                        .getSize()
                        .getWidth())
                .isGreaterThan(blocked.getSize().getWidth() * 3 / 4);
        browser.click("nav a", "Overview");
        browser.click(".whole-row", "Frozen runtime");
        assertThat(browser.find("#advice a", "viewer").getDomAttribute("href"))
                .startsWith("http://localhost:3000/viewer.html?trace=");
        assertThat(browser.text("#workers")).contains("worker 0", "worker 1");
    }

    @Test
    void aDelaysTimelineHasItsOwnRuntimeOnlyAndSaysThatGapsMayBeBusy() throws Exception {
        open(Recorded.fleet());
        assertThat(browser.text("#incidents")).doesNotContainPattern("\\b1\\s+occurrences");
        browser.click(".whole-row", "Ready tasks waited");
        assertThat(browser.text("#workers"))
                .contains("worker 0", "worker 1", "a gap may not be idle time")
                .doesNotContain("worker 2");
    }

    @Test
    void theAddressHoldsTheZoomTheThemeAndTheHost() throws Exception {
        open(Recorded.fleet());
        browser.click("nav a", "Code");
        int whole = browser.find(ON_CPU + ".flame", "").getSize().getWidth();
        int narrow = frameWidth("render_invoice");
        assertThat(narrow).isLessThan(whole / 2);
        String background = browser.find("body", "").getCssValue("background-color");

        browser.click(ON_CPU + ".flame button", "render_invoice");
        browser.click("#code label", "Library frames");
        browser.click("#theme", "");
        browser.driver().navigate().refresh();
        assertThat(frameWidth("render_invoice")).isEqualTo(whole);
        assertThat(browser.text(ON_CPU)).contains("tokio");
        assertThat(browser.find("body", "").getCssValue("background-color")).isNotEqualTo(background);
        browser.click("#code button", "Reset zoom");
        assertThat(frameWidth("render_invoice")).isEqualTo(narrow);

        browser.click("#theme", "");
        browser.click("nav a", "Hosts");
        browser.click(".heat .host", "web-2");
        assertThat(browser.text(".verdict")).contains("The whole file", "wait_for_lock");
        assertThat(browser.text("#incidents"))
                .contains("web-2", "load_tax_table")
                .doesNotContain("wait_for_lock");
        browser.driver().navigate().back();
        browser.find(".heat", "web-4");
    }

    @Test
    void aFlameGraphIsOneTabStopAndSearchCountsFoldedFrames() throws Exception {
        open(Recorded.fleet());
        browser.click("nav a", "Code");
        assertThat(browser.text(ON_CPU)).doesNotContain("run_task");
        browser.click("#code input[type=search]", "");
        browser.press("run_task ");
        assertThat(browser.text(ON_CPU + ".found")).matches("Found in [\\d,]+ samples, .*%");
        assertThat(browser.count(ON_CPU + ".flame button[tabindex='0']")).isEqualTo(1);

        browser.press(Keys.TAB, Keys.TAB, Keys.ARROW_DOWN, Keys.ARROW_RIGHT);
        String frame = browser.focused().getDomAttribute("title");
        browser.press(Keys.ENTER);
        assertThat(browser.focused().getDomAttribute("title")).isEqualTo(frame);
        assertThat(browser.focused().getSize().getWidth())
                .isEqualTo(browser.find(ON_CPU + ".flame", "").getSize().getWidth());
    }

    @Test
    void aSlowRouteLeadsToItsStepWhereItWaitsAndARequest() throws Exception {
        open(Recorded.of("testdata/requests/small-pool", "--window", "2s").out());

        assertThat(browser.text("#incidents")).contains("Slower route", "pool_acquire", "open");
        assertThat(browser.text("#totals")).contains("CPU cores", "Peak memory");
        browser.click(".whole-row", "Slower route");
        browser.click("#path a", "/products");
        assertThat(browser.text("#steps")).contains("pool_acquire awaits");
        assertThat(browser.text(".request[open] .lane.chosen")).contains("pool_acquire");
    }

    @Test
    void aStuckHostIsFirstASilentOneIsMarkedAndATypoIsNamed() throws Exception {
        try (SyntheticOutput out = new SyntheticOutput(folder.resolve("out"))) {
            for (int window = 0; window < 6; window++) {
                for (String name : window == 0 ? List.of("busy", "frozen", "gone") : List.of("busy", "frozen")) {
                    out.add(out.process(name).segment(window, 1).set("events", 10L));
                    out.add(out.process(name).worker(window, 0, 0));
                }
                out.add(out.process("busy").polls(window, "x", Map.of(60 * MS, 1L), Map.of()));
            }
            out.add(out.process("frozen")
                    .longPoll(1, "x", 49_000 * MS)
                    .set("kind", "stuck_worker")
                    .set("severity", "critical"));
        }
        open(folder.resolve("out"), "--host=busy", "--host=frozen", "--host=gone", "--host=typo");

        assertThat(browser.text("#verdict"))
                .contains(
                        "Critical",
                        "frozen has a worker that is still stuck",
                        "gone stopped uploading",
                        "--host typo matches nothing");
        assertThat(browser.text("#totals")).contains("longest 49.0 s");
        browser.click("nav a", "Hosts");
        assertThat(browser.find(".heat .host", "").getDomProperty("textContent"))
                .isEqualTo("frozenstuck");
        assertThat(browser.count(".cell.silent")).isEqualTo(5);
        browser.click("nav a", "Code");
        assertThat(browser.text("#code")).contains("the CPU profiler is off", "frame-pointers");
    }

    @Test
    void aLocationNarrowsEveryGraphAndTheHeatMapNeedsNoPointer() throws Exception {
        open(Recorded.fleet());
        browser.click("nav a", "Code");
        browser.click("#locations td a", "src/faults.rs:27:31");
        for (String graph : List.of("Blocked in polls", "Context switches")) {
            browser.click(".pills a", graph);
            assertThat(browser.text(".flame")).contains("load_tax_table").doesNotContain("wait_for_lock");
        }
        browser.click("#locations td a", "src/faults.rs:28:29");
        browser.click(".pills a", "Blocked in polls");
        assertThat(browser.text(".flame-card"))
                .contains("Nothing of this kind was recorded for the tasks from src/faults.rs:28:29");
        browser.click("nav a", "Hosts");
        browser.find(".heat .host", "web-4").sendKeys(Keys.ARROW_RIGHT);
        browser.press(Keys.ARROW_RIGHT);
        assertThat(browser.text(".heat-map .status")).contains("web-4", "24.0 s");
        browser.press(Keys.ENTER);
        assertThat(browser.driver().getCurrentUrl()).contains("host=web-4", "from=", "to=");
    }

    @Test
    void aLongPodNameKeepsItsEndOnAPhone() throws Exception {
        try (SyntheticOutput out = new SyntheticOutput(folder.resolve("out"))) {
            SyntheticOutput.Process pod = out.process("checkout-api-production-7d9f8b6c54-x2k9q");
            out.add(pod.segment(0, 1));
            out.add(pod.worker(0, 0, MS));
        }
        open(folder.resolve("out"));
        browser.open(folder.resolve("report.html").toUri(), 390);
        browser.click("nav a", "Hosts");
        browser.click(".pills a", "Busy share");
        assertThat(browser.text(".heat .cell")).isEqualTo("0.0%");

        Rectangle name = browser.find(".heat .host", "").getRect();
        Rectangle end = browser.find(".heat .long-name > :last-child", "x2k9q").getRect();
        assertThat(name.getWidth()).isLessThan(390 / 2);
        assertThat(end.getX() + end.getWidth()).isLessThanOrEqualTo(name.getX() + name.getWidth() + 1);
        assertThat(browser.scrollsSideways()).isFalse();
    }

    @Test
    void hostileTextStaysText() throws Exception {
        open(HostileOutput.write(folder));

        for (String part : List.of("#verdict", ".completeness", ".incident")) {
            browser.find(part, HostileOutput.PRINTED);
        }
        for (String view : List.of("Hosts", "Code")) {
            browser.click("nav a", view);
            browser.find("#" + view.toLowerCase(Locale.ROOT), HostileOutput.PRINTED);
        }
        assertThat(browser.count("img")).isZero();
        assertThat(browser.count("script")).isEqualTo(4);
    }

    @Test
    void anEmptyOutputSaysSo() throws Exception {
        new SyntheticOutput(folder.resolve("out")).close();
        open(folder.resolve("out"));

        assertThat(browser.text("main")).contains("No data in this scope").doesNotContain("0 ns", "NaN", "null");
    }

    @Test
    void aLargeFleetIsPagedWorstFirstAndCanBeSearched() throws Exception {
        SyntheticFleet.write(folder.resolve("out"), 120, 1);
        open(folder.resolve("out"));

        browser.click("nav a", "Hosts");
        assertThat(browser.find(".heat-map", "").getDomProperty("textContent"))
                .contains("1–25 of 120 hosts", "web-0110")
                .doesNotContain("web-0119");
        browser.find(".heat-map input", "").sendKeys("0119");
        assertThat(browser.text(".heat-map")).contains("1–1 of 1 host", "web-0119");
    }
}
