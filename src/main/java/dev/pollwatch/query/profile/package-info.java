/** Stack samples, selected and exported for other tools. */
package dev.pollwatch.query.profile;
