/** The settings that decide what is computed, as plain values. */
package dev.pollwatch.base.config;
