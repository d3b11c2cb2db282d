/**
 * What happened to the requests: slow, failing and hung routes. A {@link dev.pollwatch.diagnose.requests.RouteJudge}
 * sets a route against its past. Each process has its own, which need wait for nobody, and each service has one over
 * all of its processes.
 */
package dev.pollwatch.diagnose.requests;
