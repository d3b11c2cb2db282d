/** What people read: numbers, untrusted text made safe, JSON and usage errors. */
package dev.pollwatch.base.text;
