package dev.pollwatch.job.monitor;

import dev.pollwatch.base.text.Human;
import dev.pollwatch.base.text.Json;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.diagnose.verdict.Findings;
import dev.pollwatch.store.table.Column;
import dev.pollwatch.store.table.Row;
import java.util.HexFormat;
import java.util.List;
import org.apache.commons.codec.digest.MurmurHash3;

/** A finding as one line of text or of JSON. */
final class FindingLines {
    private FindingLines() {}

    static String text(Row finding) {
        return Human.printable(
                Human.time(finding.number("end_ns"))
                        + " "
                        + finding.text("severity")
                        + " "
                        + finding.text("kind")
                        + " "
                        + Findings.host(finding)
                        + ": "
                        + finding.text("message"));
    }

    /** The columns of the findings table, and the service. */
    static String json(Row finding) {
        return Json.text(
                json -> {
                    json.writeStartObject();
                    json.writeStringField("service", finding.partition().service());
                    for (Column column : finding.table().columns()) {
                        json.writeObjectField(column.name(), finding.get(column.name()));
                    }
                    json.writeEndObject();
                });
    }

    /** The same from window to window, for as long as one problem lasts on one process. */
    static String identity(Row finding) {
        WireWriter parts =
                new WireWriter()
                        .texts(
                                List.of(
                                        finding.partition().service(),
                                        finding.text("host"),
                                        finding.text("boot_id"),
                                        finding.text("kind"),
                                        Findings.subject(finding)));
        return HexFormat.of().toHexDigits(MurmurHash3.hash128x64(parts.toByteArray())[0]);
    }
}
