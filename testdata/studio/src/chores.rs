//! What the jobs share, and the tasks that look after it.

use std::sync::Arc;

use tokio::sync::{Mutex, RwLock, Semaphore, mpsc};
use tracing::instrument;

use crate::{call, fault};

pub struct Shared {
    pub index: RwLock<u64>,
    pub token: Mutex<u64>,
    pub encoders: Semaphore,
    pub quota: Semaphore,
    pub journal: mpsc::Sender<u64>,
    pub drafts: Mutex<()>,
    pub albums: Mutex<()>,
}

pub fn start() -> Arc<Shared> {
    let (journal, entries) = mpsc::channel(8);
    let shared = Arc::new(Shared {
        index: RwLock::default(),
        token: Mutex::default(),
        encoders: Semaphore::new(3),
        quota: Semaphore::new(0),
        journal,
        drafts: Mutex::default(),
        albums: Mutex::default(),
    });
    dial9::spawn(reindex(shared.clone()));
    dial9::spawn(renew_token(shared.clone()));
    dial9::spawn(refill_quota(shared.clone()));
    dial9::spawn(write_journal(entries));
    shared
}

async fn reindex(shared: Arc<Shared>) {
    loop {
        call(600).await;
        if fault("write-lock") {
            let mut index = shared.index.write().await;
            *index += upload_index().await;
        } else {
            let added = upload_index().await;
            *shared.index.write().await += added;
        }
    }
}

#[instrument]
async fn upload_index() -> u64 {
    call(400).await;
    1
}

async fn renew_token(shared: Arc<Shared>) {
    loop {
        call(1500).await;
        let mut token = shared.token.lock().await;
        if fault("stuck-renewal") {
            std::future::pending::<()>().await;
        }
        *token += 1;
    }
}

async fn refill_quota(shared: Arc<Shared>) {
    loop {
        call(if fault("slow-quota") { 900 } else { 50 }).await;
        shared.quota.add_permits(6 - shared.quota.available_permits().min(6));
    }
}

async fn write_journal(mut entries: mpsc::Receiver<u64>) {
    while entries.recv().await.is_some() {
        flush_journal().await;
    }
}

#[instrument]
async fn flush_journal() {
    call(if fault("slow-journal") { 300 } else { 4 }).await;
}
