/** What every detector may ask: what the machine did, and which polls held workers and why. */
package dev.pollwatch.diagnose.evidence;
