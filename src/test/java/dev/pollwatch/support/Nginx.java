package dev.pollwatch.support;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** nginx on loopback, with one user. */
public final class Nginx implements AutoCloseable {
    public static final String USER = "ops";
    public static final String PASSWORD = "let-me-in";

    private final String program = Programs.named("nginx");
    private final int port = Programs.freePorts(1)[0];
    private final Path folder;
    private Launched server;

    public Nginx(Path folder) throws IOException {
        this.folder = folder;
    }

    public int port() {
        return port;
    }

    public String address() {
        return "http://127.0.0.1:" + port + "/";
    }

    /** Takes a location as the docs give it, for a site on its default port. */
    public void start(String location, URI site) throws Exception {
        Path users = Files.writeString(folder.resolve("users"), USER + ":{PLAIN}" + PASSWORD);
        String temporary = Stream.of("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
                .map(name -> name + "_temp_path " + name + ";")
                .collect(Collectors.joining(" "));
        Path settings = Files.writeString(folder.resolve("nginx.conf"), """
                daemon off; master_process off; pid nginx.pid; events {}
                http { access_log off; %s server { listen 127.0.0.1:%s; %s } }""".formatted(
                temporary,
                port,
                location.replace("127.0.0.1:8080", site.getAuthority()).replace("/etc/nginx/users", users.toString())));
        server = new Launched(List.of(program, "-e", "stderr", "-p", folder.toString(), "-c", settings.toString()));
        server.await("nginx listens", () -> Files.exists(folder.resolve("nginx.pid")));
    }

    @Override
    public void close() throws IOException {
        if (server != null) {
            server.close();
        }
    }
}
