package dev.pollwatch.trace;

import org.apache.commons.codec.digest.Blake3;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;
import java.util.regex.Pattern;
import java.nio.charset.StandardCharsets;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;

/**
 * What travels with a sample in place of its frames.
 *
 * @param id the stack's id, as dial9's viewer makes it
 * @param function the innermost function that is the application's own, or else the leaf
 * @param blocks whether the stack shows a call that sleeps or waits
 * @param inBlockInPlace whether it is under {@code block_in_place}, which holds up no worker
 */
public record StackTag(String id, String function, boolean blocks, boolean inBlockInPlace) {
    private static final Pattern PLUMBING = Pattern.compile("[<&]*(mut |dyn )?(std|core|alloc|tokio|mio|dial9\\w*|parking_lot\\w*|lock_api|futures\\w*|hashbrown|libc|nix|rustix|socket2|tracing\\w*)::.*|<\\w+ as .*|[^:]*");
    private static final Pattern BLOCKING = Pattern.compile("nanosleep|futex_wait|thread::(\\w+::)*(sleep|park)|lock_contended|Condvar|pthread_(cond|mutex|join)|io_schedule|fsync|fdatasync|getaddrinfo|sk_wait_data|pipe_read|do_wait|do_sys_poll|block_on\\b.*park");

    static StackTag of(List<String> frames) {
        Blake3 hash = Blake3.initHash();
        String function = null;
        boolean blocks = false;
        boolean inBlockInPlace = false;
        for (int i = 0; i < frames.size(); i++) {
            String frame = frames.get(i);
            if (i > 0) {
                hash.update(new byte[1]);
            }
            hash.update(frame.getBytes(StandardCharsets.UTF_8));
            if (function == null && !PLUMBING.matcher(frame).matches()) {
                function = frame;
            } else if (function == null) {
                blocks = blocks || BLOCKING.matcher(frame).find();
            }
            inBlockInPlace |= frame.contains("::block_in_place");
        }
        return new StackTag(HexFormat.of().formatHex(hash.doFinalize(16)), function == null ? frames.get(0) : function, blocks, inBlockInPlace);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof StackTag tag && id.equals(tag.id);
    }

    @Override
    public int hashCode() {
        return id.hashCode();
    }

    public void write(WireWriter out) {
        out.text(id).text(function).flag(blocks).flag(inBlockInPlace);
    }

    public static StackTag read(WireReader in) {
        return new StackTag(in.text(), in.text(), in.flag(), in.flag());
    }
}
