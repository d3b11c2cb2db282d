package dev.pollwatch.diagnose.requests;

import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.summary.RouteId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;

/** The routes of some services in memory, for what runs without Flink. */
public final class ServiceRoutes {
    private final Function<String, Thresholds> thresholds;
    private final TreeMap<Long, Map<RouteId, List<byte[]>>> waiting = new TreeMap<>();

    /** Takes the thresholds of each service. */
    public ServiceRoutes(Function<String, Thresholds> thresholds) {
        this.thresholds = thresholds;
    }

    public void add(RouteMinute minute) {
        waiting.computeIfAbsent(minute.minuteNs(), unseen -> new TreeMap<>(RouteId.BY_NAME))
                .computeIfAbsent(minute.route(), unseen -> new ArrayList<>())
                .add(WireWriter.bytesOf(minute));
    }

    public boolean isEmpty() {
        return waiting.isEmpty();
    }

    /** Judges all that has been added, minute by minute. */
    public void judgeAll(Consumer<Finding> out) {
        Map<RouteId, ServiceRoute> routes = new HashMap<>();
        waiting.values()
                .forEach(minute ->
                        minute.forEach((id, parts) -> routes.computeIfAbsent(id, unseen -> new ServiceRoute())
                                .judge(RouteMinute.readAll(parts), thresholds.apply(id.service()), out)));
        waiting.clear();
    }
}
