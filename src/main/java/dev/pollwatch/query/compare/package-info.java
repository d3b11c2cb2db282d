/** Compares two releases, periods or groups of hosts, allowing for load and noise. */
package dev.pollwatch.query.compare;
