package dev.pollwatch.diagnose;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.rebuild.pass.Pass;
import dev.pollwatch.rebuild.polls.ProcessView;
import dev.pollwatch.summary.Measure;
import dev.pollwatch.summary.Subject;
import dev.pollwatch.summary.Window;
import java.util.Set;
import java.util.TreeSet;

/** What a process has shown itself able to measure, so that silence is not taken for a result. */
final class Abilities {
    private static final int VERSION = 2;
    private static final int LEAST_TRAFFIC = 10;
    private static final int MAX_MAIN_CRATES = 4;

    private final Set<Integer> workersWithThread = new TreeSet<>();
    private boolean hasUnplacedSamples;
    private boolean measuresDelays;
    private boolean seesSwitches;
    private long polls;
    private final Set<String> mainCrates = new TreeSet<>();

    void learn(Pass stats, ProcessView view) {
        stats.windows.all().forEach(this::learn);
        stats.mainCrates.stream()
                .limit(MAX_MAIN_CRATES - mainCrates.size())
                .forEach(mainCrates::add);
        workersWithThread.retainAll(view.runtimes().keySet());
    }

    /** Whether a worker's context switches are sampled. */
    boolean seesSwitches() {
        return seesSwitches;
    }

    /** Whether there have been enough polls to know the gaps between them. */
    boolean hasSeenTraffic() {
        return polls >= LEAST_TRAFFIC;
    }

    Set<String> mainCrates() {
        return mainCrates;
    }

    private void learn(Window window) {
        window.subjects()
                .forEach(
                        (subject, stats) -> {
                            measuresDelays |= stats.get(Measure.MEASURED_POLLS) > 0;
                            polls +=
                                    subject.type() == Subject.Type.WORKER
                                            ? stats.get(Measure.POLLS)
                                            : 0;
                            seesSwitches |= subject.stack() != null && !subject.stack().onCpu();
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
                                .flag(measuresDelays)
                                .flag(seesSwitches)
                                .i64(polls)
                                .texts(mainCrates));
    }

    void restore(WireReader in) {
        in.restorePart(
                Abilities.class,
                VERSION,
                version -> {
                    workersWithThread.addAll(in.list(WireReader::i32));
                    hasUnplacedSamples = in.flag();
                    measuresDelays = in.flag();
                    if (version == 1) {
                        // Only a poll can have had a delay.
                        polls = measuresDelays ? LEAST_TRAFFIC : 0;
                    } else {
                        seesSwitches = in.flag();
                        polls = in.i64();
                        mainCrates.addAll(in.texts());
                    }
                });
    }
}
