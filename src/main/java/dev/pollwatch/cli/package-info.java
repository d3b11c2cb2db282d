/** Arguments and printing. */
package dev.pollwatch.cli;
