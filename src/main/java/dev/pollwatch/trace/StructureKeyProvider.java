package dev.pollwatch.trace;

import org.jspecify.annotations.Nullable;

/**
 * Names the reader that a schema wanted, for {@link FallbackTelemetry}. An implementation of your own needs a public
 * constructor without arguments.
 */
@FunctionalInterface
public interface StructureKeyProvider {
    /** The schema's name and a hash of its fields, such as {@code PollEndEvent#5d1c9f3a}. */
    StructureKeyProvider FINGERPRINT = (schema, hardware) -> schema.fingerprint();

    /** Gives no key, so nothing is recorded. */
    StructureKeyProvider NONE = (schema, hardware) -> null;

    /** Returns the key, or null to leave this miss unrecorded. */
    @Nullable
    String key(Schema schema, String hardwareTag);
}
