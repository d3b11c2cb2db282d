/** The job's options, and where their values come from. */
package dev.pollwatch.job.config;
