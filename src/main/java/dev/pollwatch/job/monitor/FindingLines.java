package dev.pollwatch.job.monitor;

import dev.pollwatch.base.text.Human;
import dev.pollwatch.base.text.Json;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.diagnose.verdict.Incident;
import dev.pollwatch.ingest.segment.ProcessId;
import dev.pollwatch.store.table.FindingRow;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.codec.digest.MurmurHash3;
import org.jspecify.annotations.Nullable;

/** A finding as one line of text or of JSON. */
final class FindingLines {
    private FindingLines() {}

    static String text(Announcer.Announcement one) {
        Finding finding = one.finding();
        Incident incident = one.incident();
        return Human.printable("%s %s %s %s: %s"
                .formatted(
                        Human.time(finding.cases().endNs()),
                        finding.severity(),
                        finding.kind(),
                        finding.host(),
                        incident == null
                                ? finding.message()
                                : one.isEffect()
                                        ? "An effect of " + incident.kind() + ": " + finding.message()
                                        : incident.headline() + ". " + finding.message()));
    }

    /** The columns of the findings table, and the service. One of a fault with effects has its incident too. */
    static String json(Announcer.Announcement one) {
        Finding finding = one.finding();
        Map<String, @Nullable Object> line =
                new LinkedHashMap<>(Map.of("service", finding.process().service()));
        line.putAll(FindingRow.of(finding).byName());
        line.put("incident", one.incident() == null ? null : one.incident().headline());
        line.put("is_effect", one.isEffect());
        return Json.text(json -> json.writeObject(line));
    }

    /** The same for as long as one problem lasts on one process. A route's is one on all processes of its service. */
    static String identity(Finding finding) {
        ProcessId process = finding.requests() == null
                ? finding.process()
                : new ProcessId(finding.process().service(), "", "");
        WireWriter parts = new WireWriter()
                .texts(List.of(
                        process.service(),
                        process.host(),
                        process.bootId(),
                        finding.kind().name(),
                        finding.subject()));
        return HexFormat.of().toHexDigits(MurmurHash3.hash128x64(parts.toByteArray())[0]);
    }
}
