/** The strict little-endian codec under every serializer and all state. */
package dev.pollwatch.base.wire;
