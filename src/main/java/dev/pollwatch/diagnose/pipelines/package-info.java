/** Tasks that feed one another, which needs no spans. */
package dev.pollwatch.diagnose.pipelines;
