package dev.pollwatch.app.serve;

import dev.pollwatch.base.text.UsageException;
import dev.pollwatch.diagnose.verdict.SiteUrl;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.query.Database;
import dev.pollwatch.query.report.ViewerLinks;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.HostPort;
import org.eclipse.jetty.util.component.LifeCycle;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.jspecify.annotations.Nullable;

/** A running web server for one output. */
public final class Site implements AutoCloseable {
    private static final int MOST_THREADS = 24;

    private final Server server = new Server(new QueuedThreadPool(MOST_THREADS, 4));
    private final ServerConnector connector;
    private final Queries queries;

    /**
     * How to serve.
     *
     * @param urls the addresses under which a proxy offers the site
     * @param timeLimit for one query, from when it starts to run
     */
    public record Settings(
            InetSocketAddress listen,
            List<SiteUrl> urls,
            Duration timeLimit,
            @Nullable ViewerLinks viewer) {
        /** What to tell whoever opens the site to other machines. */
        public Optional<String> warning() {
            return listen.getAddress().isLoopbackAddress()
                    ? Optional.empty()
                    : Optional.of(
                            "the site has no login, so whoever reaches this address can read all of it; put it behind a proxy that has one");
        }
    }

    /** Opens a database over some scope of the output. */
    public interface Opener {
        Database open(Scope scope) throws IOException;
    }

    /** Starts to listen. The output need not exist yet. */
    public Site(Opener opener, Settings settings) throws Exception {
        HttpConfiguration http = new HttpConfiguration();
        http.setSendServerVersion(false);
        connector = new ServerConnector(server, 1, 1, new HttpConnectionFactory(http));
        connector.setHost(settings.listen().getHostString());
        connector.setPort(settings.listen().getPort());
        try {
            connector.open();
        } catch (IOException e) {
            throw new UsageException("cannot listen on "
                    + connector.getHost()
                    + ":"
                    + connector.getPort()
                    + ": "
                    + ExceptionUtils.getRootCause(e).getMessage()
                    + "; choose another address with --listen");
        }
        queries = new Queries(opener, settings.timeLimit());
        server.addConnector(connector);
        server.setHandler(new SiteHandler(new Api(queries, settings.viewer()), settings));
        server.start();
    }

    /** Where a browser on this machine finds it. */
    public URI address() {
        return URI.create(
                "http://" + HostPort.normalizeHost(connector.getHost()) + ":" + connector.getLocalPort() + "/");
    }

    /** Waits until it is closed. */
    public void join() throws InterruptedException {
        server.join();
    }

    @Override
    public void close() {
        queries.close();
        LifeCycle.stop(server);
    }
}
