package dev.pollwatch.ingest.segment;

/**
 * What passes from stage to stage, by reference and on one thread. A record is only lent for as long as the call that
 * delivers it lasts.
 */
public interface ChainRecord {
    TimelineKey key();
}
