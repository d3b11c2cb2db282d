//! Ships log lines through three tasks that have no spans.

use tokio::sync::mpsc;

use crate::{call, fault};

pub fn start() {
    let (lines, unbatched) = mpsc::channel(32);
    let (batches, unshipped) = mpsc::channel(4);
    dial9::spawn(tail(lines));
    dial9::spawn(batch(unbatched, batches));
    dial9::spawn(ship(unshipped));
}

async fn tail(lines: mpsc::Sender<u64>) {
    while lines.send(1).await.is_ok() {
        call(30).await;
        if fault("drained") {
            std::future::pending::<()>().await;
        }
    }
}

async fn batch(mut lines: mpsc::Receiver<u64>, batches: mpsc::Sender<Vec<u64>>) {
    let mut open = Vec::new();
    while let Some(line) = lines.recv().await {
        open.push(line);
        if open.len() == 5 && batches.send(std::mem::take(&mut open)).await.is_err() {
            return;
        }
    }
}

async fn ship(mut batches: mpsc::Receiver<Vec<u64>>) {
    while batches.recv().await.is_some() {
        if fault("stuck-shipper") {
            std::future::pending::<()>().await;
        }
        call(if fault("slow-shipper") { 700 } else { 10 }).await;
    }
}
