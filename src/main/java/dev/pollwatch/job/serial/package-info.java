/** Flink's types and serializers, all on the wire codec. Nothing falls back to Kryo. */
package dev.pollwatch.job.serial;
