/** The report: each class answers one of its questions, and two print it. */
package dev.pollwatch.query.report;
