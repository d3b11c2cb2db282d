package dev.pollwatch.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.logging.Level;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;
import org.openqa.selenium.logging.LoggingPreferences;

/** Headless Chromium, with the steps that a person takes. Each waits for what it needs. */
public final class Browser implements AutoCloseable {
    private static final int MOST_TABS = 200;
    private static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("pollwatch.test.browser-seconds", 30));

    private final ChromeDriver driver;

    public Browser() {
        LoggingPreferences logs = new LoggingPreferences();
        logs.enable(LogType.BROWSER, Level.ALL);
        logs.enable(LogType.PERFORMANCE, Level.ALL);
        ChromeOptions options = new ChromeOptions()
                .setBinary(Programs.onPath("chromium").toFile())
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-dev-shm-usage",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--no-proxy-server",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        if ("root".equals(System.getProperty("user.name"))) {
            options.addArguments("--no-sandbox");
        }
        options.setCapability(ChromeOptions.LOGGING_PREFS, logs);
        // Naming the driver keeps Selenium from downloading one.
        File program = Programs.onPath("chromedriver").toFile();
        driver = new ChromeDriver(
                new ChromeDriverService.Builder().usingDriverExecutable(program).build(), options);
    }

    public ChromeDriver driver() {
        return driver;
    }

    /** Opens a page afresh in a window of some width, and forgets earlier requests. */
    public void open(Object url, int widthPx) {
        driver.get("about:blank");
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", widthPx, "height", 844, "deviceScaleFactor", 1, "mobile", false));
        driver.manage().logs().get(LogType.PERFORMANCE);
        driver.get(url.toString());
    }

    /** The first element that matches and has some text, once there is one. */
    public WebElement find(String selector, String text) throws Exception {
        AtomicReference<Object> found = new AtomicReference<>();
        try {
            Await.until(selector + " shows " + text, PATIENCE, () -> {
                found.set(driver.executeScript(
                        "return [...document.querySelectorAll(arguments[0])].find((one) =>"
                                + " (one.textContent + one.title).includes(arguments[1]))",
                        selector,
                        text));
                return found.get() != null;
            });
        } catch (AssertionError e) {
            throw new AssertionError(
                    e.getMessage()
                            + "\n"
                            + log()
                            + "\n"
                            + driver.findElement(By.tagName("main")).getText(),
                    e);
        }
        return (WebElement) found.get();
    }

    /** The visible text of an element, once the page has all its data. */
    public String text(String selector) throws Exception {
        find("main[aria-busy=false]", "");
        return (String) driver.executeScript("return document.querySelector(arguments[0]).innerText", selector);
    }

    public int count(String selector) {
        return driver.findElements(By.cssSelector(selector)).size();
    }

    public WebElement scrollTo(String selector, String text) throws Exception {
        WebElement element = find(selector, text);
        driver.executeScript("arguments[0].scrollIntoView({block: 'center'})", element);
        return element;
    }

    public void click(String selector, String text) throws Exception {
        scrollTo(selector, text).click();
        settle();
    }

    /** Presses Tab until an element has the focus, and then Enter. */
    public void tabAndEnter(String selector, String text) throws Exception {
        tabTo(selector, text);
        press(Keys.ENTER);
    }

    public void tabTo(String selector, String text) throws Exception {
        WebElement wanted = find(selector, text);
        for (int tabs = 0; !wanted.equals(focused()); tabs++) {
            assertThat(tabs).as("tabs to " + text).isLessThan(MOST_TABS);
            new Actions(driver).sendKeys(Keys.TAB).perform();
        }
    }

    public void press(CharSequence... keys) {
        new Actions(driver).sendKeys(keys).perform();
        settle();
    }

    public WebElement focused() {
        return driver.switchTo().activeElement();
    }

    /** Lets the page handle its pending events, and draw. */
    public void settle() {
        driver.executeAsyncScript("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))");
    }

    public long scrollY() {
        settle();
        return (Long) driver.executeScript("return Math.round(scrollY)");
    }

    /** Sends a login with every request from now on, as after its prompt. */
    public void logIn(String user, String password) {
        String login = Base64.getEncoder().encodeToString((user + ":" + password).getBytes(StandardCharsets.UTF_8));
        driver.executeCdpCommand("Network.enable", Map.of());
        driver.executeCdpCommand(
                "Network.setExtraHTTPHeaders", Map.of("headers", Map.of("Authorization", "Basic " + login)));
    }

    public boolean scrollsSideways() {
        return (Boolean) driver.executeScript("return document.documentElement.scrollWidth > innerWidth");
    }

    /** What the page has logged since the last call, errors and refused loads included. */
    public List<String> log() {
        return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
                .map(LogEntry::getMessage)
                .toList();
    }

    /** What it has requested since it was opened. */
    public List<String> requests() throws IOException {
        List<String> requests = new ArrayList<>();
        for (LogEntry entry : driver.manage().logs().get(LogType.PERFORMANCE)) {
            JsonNode event = new ObjectMapper().readTree(entry.getMessage()).get("message");
            String url = event.at("/params/request/url").asText();
            if (event.get("method").asText().equals("Network.requestWillBeSent") && !url.startsWith("data:")) {
                requests.add(url);
            }
        }
        return requests;
    }

    @Override
    public void close() {
        driver.quit();
    }
}
