/** The {@code analyze} command: the job's stages over one process, and its worst cases. */
package dev.pollwatch.app.analyze;
