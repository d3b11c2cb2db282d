/** What a span's fields say: its attributes, its route or path, its method and its outcome. */
package dev.pollwatch.trace.span;
