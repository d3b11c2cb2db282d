package dev.pollwatch.rebuild.requests;

import dev.pollwatch.base.text.Secrets;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import java.util.LinkedHashMap;
import java.util.Map;

/** Lets a process's first names through, and gives all later ones the name {@link #OTHER}. */
final class BoundedNames {
    static final String OTHER = "other";

    private final int limit;
    private final Map<String, String> known = new LinkedHashMap<>();

    BoundedNames(int limit) {
        this.limit = limit;
    }

    /** Returns one instance per name, which makes later comparisons cheap. */
    String admit(String name) {
        String admitted = known.get(name);
        if (admitted != null) {
            return admitted;
        } else if (known.size() >= limit) {
            return OTHER;
        }
        known.put(name, name);
        return name;
    }

    void write(WireWriter out) {
        out.texts(known.keySet());
    }

    void restore(WireReader in) {
        in.texts().stream().map(Secrets::scrub).forEach(name -> known.put(name, name));
    }
}
