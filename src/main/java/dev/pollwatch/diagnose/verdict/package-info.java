/**
 * From rows of the small tables to incidents, blind spots and a verdict. {@code analyze}, the end of {@code backfill}
 * and {@code report} all give their rows to an {@link dev.pollwatch.diagnose.verdict.Assessor}, so they cannot
 * disagree.
 */
package dev.pollwatch.diagnose.verdict;
