package dev.pollwatch.findings;

import dev.pollwatch.stats.Measure;
import dev.pollwatch.stats.Window;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.Set;
import java.util.TreeSet;

/** What a process has shown itself able to measure, so that silence is not taken for a result. */
final class Coverage {
    private static final int VERSION = 1;

    private final Set<Integer> workersWithThread = new TreeSet<>();
    private boolean hasUnplacedSamples;
    private boolean measuresDelays;

    void learn(Window window) {
        window.subjects()
                .forEach(
                        (subject, stats) -> {
                            measuresDelays |= stats.get(Measure.MEASURED_POLLS) > 0;
                            hasUnplacedSamples |=
                                    subject.stack() != null
                                            && subject.stack().onCpu()
                                            && !subject.stack().onWorker();
                            if (stats.get(Measure.PARKS) + stats.get(Measure.UNPARKS) > 0) {
                                workersWithThread.add(subject.worker());
                            }
                        });
    }

    boolean measuresDelays() {
        return measuresDelays;
    }

    /** A worker that never parks names no thread, so its samples count as off the runtime. */
    boolean seesSamplesOf(int worker) {
        return workersWithThread.contains(worker) || !hasUnplacedSamples;
    }

    void breakOff() {
        workersWithThread.clear();
    }

    void write(WireWriter out) {
        out.part(
                VERSION,
                fields ->
                        fields.list(
                                        workersWithThread,
                                        (Integer worker, WireWriter to) -> to.i32(worker))
                                .flag(hasUnplacedSamples)
                                .flag(measuresDelays));
    }

    void restore(WireReader in) {
        in.restorePart(
                Coverage.class,
                VERSION,
                version -> {
                    workersWithThread.addAll(in.list(WireReader::i32));
                    hasUnplacedSamples = in.flag();
                    measuresDelays = in.flag();
                });
    }
}
