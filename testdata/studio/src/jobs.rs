//! The jobs, which come at random, 40 a second.

use std::sync::Arc;
use std::time::Duration;

use tracing::{Instrument, info_span, instrument};

use crate::chores::Shared;
use crate::{call, fault};

const JOBS: [&str; 8] = ["lookup", "publish", "search", "transcode", "thumbnail", "preview", "rename", "archive"];

pub async fn accept(shared: Arc<Shared>) {
    let mut seed = 0x2545_F491_4F6C_DD1D_u64;
    while !fault("drained") {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        call(1 + (seed >> 33) % 48).await;
        let job = JOBS[(seed >> 61) as usize];
        dial9::spawn(run(job, shared.clone()).instrument(info_span!("job", route = job)));
    }
}

async fn run(job: &str, shared: Arc<Shared>) {
    match job {
        "lookup" => read_index(&shared).await,
        "publish" => {
            read_index(&shared).await;
            sign(&shared).await;
            record(&shared).await;
        }
        "search" => ask_shards().await,
        "transcode" => {
            let _encoder = take_encoder(&shared).await;
            fetch_source().await;
        }
        "thumbnail" | "preview" => {
            let encoder = take_encoder(&shared).await;
            encode().await;
            drop(encoder);
            store().await;
        }
        "rename" => rename(&shared).await,
        _ => archive(&shared).await,
    }
}

#[instrument(skip_all)]
async fn read_index(shared: &Shared) {
    drop(shared.index.read().await);
    call(3).await;
}

#[instrument(skip_all)]
async fn sign(shared: &Shared) {
    drop(shared.token.lock().await);
}

#[instrument(skip_all)]
async fn record(shared: &Shared) {
    shared.journal.send(1).await.expect("the journal stays open");
}

#[instrument]
async fn ask_shards() {
    let near = dial9::spawn(call(5));
    let far = dial9::spawn(call(if fault("slow-shard") { 250 } else { 9 }));
    for shard in [near, far] {
        shard.await.expect("a shard does not panic");
    }
}

#[instrument(skip_all)]
async fn take_encoder(shared: &Shared) -> tokio::sync::SemaphorePermit<'_> {
    shared.encoders.acquire().await.expect("the pool stays open")
}

#[instrument]
async fn fetch_source() {
    if fault("stuck-source") {
        std::future::pending::<()>().await;
    }
    call(if fault("slow-source") { 550 } else { 20 }).await;
}

#[instrument]
async fn encode() {
    call(8).await;
}

#[instrument]
async fn store() {
    on_disk(1).await;
}

#[instrument]
async fn checksum() {
    on_disk(if fault("slow-disk") { 350 } else { 2 }).await;
}

async fn on_disk(ms: u64) {
    let work = tokio::task::spawn_blocking(move || std::thread::sleep(Duration::from_millis(ms)));
    work.await.expect("sleeping does not panic");
}

#[instrument(skip_all)]
async fn rename(shared: &Shared) {
    let _drafts = shared.drafts.lock().await;
    call(if fault("deadlock") { 100 } else { 2 }).await;
    let _albums = shared.albums.lock().await;
}

async fn archive(shared: &Shared) {
    within_quota(shared).await;
    checksum().await;
    move_album(shared).await;
}

#[instrument(skip_all)]
async fn within_quota(shared: &Shared) {
    shared.quota.acquire().await.expect("the quota stays open").forget();
}

#[instrument(skip_all)]
async fn move_album(shared: &Shared) {
    let _albums = shared.albums.lock().await;
    if fault("deadlock") {
        let _drafts = shared.drafts.lock().await;
    }
}
