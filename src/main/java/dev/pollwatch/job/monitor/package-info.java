/** What people see of a running job: alerts, metrics, progress and the closing summary. */
package dev.pollwatch.job.monitor;
