package dev.pollwatch.query.report;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.pollwatch.query.HostileOutput;
import dev.pollwatch.query.Programs;
import dev.pollwatch.query.Recorded;
import dev.pollwatch.query.Run;
import dev.pollwatch.query.SyntheticFleet;
import dev.pollwatch.query.SyntheticOutput;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.logging.Level;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.Dimension;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;
import org.openqa.selenium.logging.LoggingPreferences;

/** Opens pages in headless Chromium. Each must log nothing, and request nothing but itself. */
class ReportPageTest {
    private static ChromeDriver browser;

    @TempDir Path folder;

    @BeforeAll
    static void startBrowser() {
        LoggingPreferences logs = new LoggingPreferences();
        logs.enable(LogType.BROWSER, Level.ALL);
        logs.enable(LogType.PERFORMANCE, Level.ALL);
        ChromeOptions options =
                new ChromeOptions()
                        .setBinary(Programs.require("chromium").toFile())
                        .addArguments(
                                "--headless",
                                "--no-sandbox",
                                "--disable-dev-shm-usage",
                                "--host-resolver-rules=MAP * ~NOTFOUND");
        options.setCapability(ChromeOptions.LOGGING_PREFS, logs);
        // Naming the driver keeps Selenium from downloading one.
        File driver = Programs.require("chromedriver").toFile();
        browser =
                new ChromeDriver(
                        new ChromeDriverService.Builder().usingDriverExecutable(driver).build(),
                        options);
    }

    @AfterAll
    static void stopBrowser() {
        if (browser != null) {
            browser.quit();
        }
    }

    private void open(Path out) {
        Path page = folder.resolve("report.html");
        assertThat(
                        Run.ok(
                                        "report",
                                        out,
                                        "--html",
                                        page,
                                        "--viewer-url",
                                        "http://localhost:3000")
                                .err())
                .contains(page.toUri().toString());
        browser.manage().window().setSize(new Dimension(1400, 1000));
        browser.get("about:blank");
        browser.manage().logs().get(LogType.PERFORMANCE);
        browser.get(page.toUri().toString());
    }

    @AfterEach
    void thePageLoggedNothingAndRequestedOnlyItself() throws IOException {
        assertThat(browser.manage().logs().get(LogType.BROWSER).getAll()).isEmpty();
        List<String> requests = new ArrayList<>();
        for (LogEntry entry : browser.manage().logs().get(LogType.PERFORMANCE)) {
            JsonNode event = new ObjectMapper().readTree(entry.getMessage()).get("message");
            if (event.get("method").asText().equals("Network.requestWillBeSent")) {
                requests.add(event.at("/params/request/url").asText());
            }
        }
        assertThat(requests).containsExactly(folder.resolve("report.html").toUri().toString());
    }

    private static WebElement find(String selector) {
        return browser.findElement(By.cssSelector(selector));
    }

    private static void click(WebElement element) {
        browser.executeScript("arguments[0].scrollIntoView({block: 'center'})", element);
        element.click();
    }

    private static void hover(WebElement element) {
        browser.executeScript("arguments[0].scrollIntoView({block: 'center'})", element);
        new Actions(browser).moveToElement(element).perform();
    }

    private static int frameWidth(String function) {
        return find("#on-cpu .flame [title$='" + function + "']").getSize().getWidth();
    }

    @Test
    void theFleetLeadsWithTheFrozenRuntimeAndItsFlameGraphZooms() {
        open(Recorded.fleet());

        assertThat(find(".incident").getText())
                .contains("Frozen runtime on web-4", "wait_for_lock", "24.0 s");
        assertThat(find("#incidents").getText()).contains("load_tax_table", "render_invoice");
        assertThat(find(".incident a").getDomAttribute("href"))
                .startsWith("http://localhost:3000/viewer.html?trace=");
        assertThat(browser.findElements(By.cssSelector("#when svg"))).hasSize(4);

        int whole = find("#on-cpu .flame").getSize().getWidth();
        int narrow = frameWidth("render_invoice");
        assertThat(narrow).isLessThan(whole / 2);
        click(find("#on-cpu .flame [title$='render_invoice']"));
        assertThat(frameWidth("render_invoice")).isEqualTo(whole);
        click(find("#on-cpu .toolbar button"));
        assertThat(frameWidth("render_invoice")).isEqualTo(narrow);
    }

    @Test
    void theThemeSwitchesAndANarrowWindowNeedsNoSidewaysScrolling() {
        open(Recorded.fleet());
        String background = find("body").getCssValue("background-color");
        find("#theme").click();
        assertThat(find("body").getCssValue("background-color")).isNotEqualTo(background);

        browser.manage().window().setSize(new Dimension(500, 900));
        browser.executeAsyncScript(
                "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))");
        assertThat(
                        browser.executeScript(
                                "return document.documentElement.scrollWidth <= innerWidth"))
                .isEqualTo(true);
    }

    @Test
    void hostileTextStaysText() throws IOException {
        open(HostileOutput.write(folder));

        for (String part :
                List.of(
                        "#verdict",
                        "#completeness",
                        ".incident",
                        "#outliers",
                        "#locations",
                        "#on-cpu")) {
            assertThat(find(part).getText()).as(part).contains(HostileOutput.PRINTED);
        }
        hover(
                find(
                        "#heat-map svg path[fill='"
                                + browser.executeScript("return colour('heat-2')")
                                + "']"));
        assertThat(find("#heat-map .tooltip").getDomProperty("textContent"))
                .contains(HostileOutput.PRINTED);
        assertThat(browser.findElements(By.tagName("img"))).isEmpty();
        assertThat(browser.findElements(By.tagName("script"))).hasSize(3);
    }

    @Test
    void anEmptyOutputSaysSo() throws IOException {
        new SyntheticOutput(folder.resolve("out")).close();
        open(folder.resolve("out"));

        assertThat(find("main").getText())
                .contains("no data in this scope")
                .doesNotContain("0 ns", "NaN", "null");
    }

    @Test
    void aLargeFleetIsPagedWorstFirstAndCanBeSearched() throws IOException {
        SyntheticFleet.write(folder.resolve("out"), 120, 1);
        open(folder.resolve("out"));

        assertThat(find("#heat-map").getText())
                .contains("1–25 of 120 hosts", "web-0110")
                .doesNotContain("web-0119");
        find("#heat-map input").sendKeys("0119");
        assertThat(find("#heat-map").getText()).contains("1–1 of 1 host", "web-0119");
    }
}
