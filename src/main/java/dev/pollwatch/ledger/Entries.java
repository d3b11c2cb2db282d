package dev.pollwatch.ledger;

import com.carrotsearch.hppc.LongArrayList;
import dev.pollwatch.segment.ProcessId;
import dev.pollwatch.segment.SegmentStatus;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Additions to the ledger. Adding the same ones again changes nothing. */
public final class Entries {
    private static final int VERSION = 1;

    final Map<Page, LongArrayList> byPage = new HashMap<>();

    /**
     * Notes a segment that gave events.
     *
     * @param openedWallNs null unless the segment's own clock sync gave it
     */
    public void addRead(
            ProcessId process,
            @Nullable String key,
            long index,
            long openedNs,
            @Nullable Long openedWallNs) {
        on(openedWallNs == null
                        ? Page.undated(process)
                        : Page.dated(process.service(), Page.hourOf(openedWallNs)))
                .add(
                        Fingerprints.content(process, index, openedNs),
                        Fingerprints.opening(process, openedNs),
                        Fingerprints.index(process, index),
                        Fingerprints.name(process, openedNs, key));
    }

    /** Notes a row for a file that gave no events, or for a missing index. */
    public void addOutcome(
            ProcessId process, @Nullable String key, long index, SegmentStatus status) {
        on(Page.undated(process)).add(Fingerprints.outcome(process, index, status, key));
    }

    public boolean isEmpty() {
        return byPage.isEmpty();
    }

    private LongArrayList on(Page page) {
        return byPage.computeIfAbsent(page, first -> new LongArrayList());
    }

    public void write(WireWriter out) {
        out.part(
                VERSION,
                fields ->
                        fields.list(
                                byPage.entrySet(),
                                (page, to) -> {
                                    page.getKey().write(to);
                                    to.i64s(page.getValue().toArray());
                                }));
    }

    public static Entries read(WireReader in) {
        Entries entries = new Entries();
        in.restorePart(
                Entries.class,
                VERSION,
                version -> in.each(() -> entries.on(Page.read(in)).add(in.i64s())));
        return entries;
    }
}
