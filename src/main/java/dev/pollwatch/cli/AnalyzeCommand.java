package dev.pollwatch.cli;

import picocli.CommandLine.Command;

/** {@code pollwatch analyze}. */
@Command(name = "analyze", hidden = true)
final class AnalyzeCommand {}
