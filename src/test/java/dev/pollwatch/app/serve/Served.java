package dev.pollwatch.app.serve;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.cli.Main;
import dev.pollwatch.support.Await;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.StringUtils;

/** The command {@code serve}, running on a free port of loopback. */
record Served(URI address, Thread command, StringWriter err) implements AutoCloseable {
    private static final HttpClient HTTP = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();

    static Served start(Object output, String... flags) throws Exception {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        String[] arguments =
                ArrayUtils.addAll(new String[] {"serve", output.toString(), "--listen", "127.0.0.1:0"}, flags);
        Thread command = new Thread(() -> Main.run(new PrintWriter(out), new PrintWriter(err), arguments));
        command.start();
        Await.until("the address is printed", () -> out.toString().endsWith("/\n") || !command.isAlive());
        assertThat(out.toString()).as(err.toString()).startsWith("Serving");
        return new Served(
                URI.create(StringUtils.substringAfterLast(out.toString().strip(), " ")), command, err);
    }

    HttpResponse<String> get(String path) throws IOException, InterruptedException {
        return HTTP.send(HttpRequest.newBuilder(address.resolve(path)).build(), HttpResponse.BodyHandlers.ofString());
    }

    /** The whole answer to a request that Java's client would not send. */
    String raw(String requestLine, String host) throws IOException {
        try (Socket socket = new Socket(address.getHost(), address.getPort())) {
            socket.getOutputStream()
                    .write((requestLine + " HTTP/1.1\r\nHost: " + host + "\r\nConnection: close\r\n\r\n")
                            .getBytes(StandardCharsets.UTF_8));
            return new String(socket.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    @Override
    public void close() throws InterruptedException {
        command.interrupt();
        command.join();
    }
}
