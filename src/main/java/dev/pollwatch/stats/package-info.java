/** Window statistics. Each stage reduces what it sees into mergeable partial statistics. */
package dev.pollwatch.stats;
