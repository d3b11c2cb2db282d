/** What the diagnosis is declared in: kinds, their rules, and the findings that these decide. */
package dev.pollwatch.diagnose.rule;
