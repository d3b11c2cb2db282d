//! Runs media jobs, a task each. Usage: studio FOLDER FAULT. It records for 75 s, and the fault begins after 35 s.

mod chores;
mod jobs;
mod logs;

use std::io;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use dial9::cpu::CpuProfilingConfig;
use dial9::process::ProcessResourceUsageConfig;
use dial9::{Dial9HandleTokioExt, DiskBuffer, RecorderPerfExt, TaskDumpConfig, TokioAttachOptions};
use dial9_utils::tracing_layer::Dial9TracingLayer;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

static START: LazyLock<Instant> = LazyLock::new(Instant::now);
static FAULT: LazyLock<String> = LazyLock::new(|| std::env::args().nth(2).expect("usage: studio FOLDER FAULT"));

fn fault(name: &str) -> bool {
    *FAULT == name && START.elapsed() >= Duration::from_secs(35)
}

/// Stands for a call to a peer.
async fn call(ms: u64) {
    tokio::time::sleep(Duration::from_millis(ms)).await;
}

fn main() -> io::Result<()> {
    LazyLock::force(&FAULT);
    LazyLock::force(&START);
    let ours = Targets::new().with_target("studio", tracing::Level::INFO);
    tracing_subscriber::registry().with(Dial9TracingLayer::new().with_filter(ours)).init();

    let folder = std::env::args().nth(1).unwrap_or_default();
    let writer = DiskBuffer::builder().base_path(folder).max_total_size(1 << 30).build()?;
    let metadata = [("service", "studio"), ("instance_path", "media-1")];
    let recorder = dial9::recorder(writer)
        .segment_metadata(metadata.map(|(key, value)| (key.to_string(), value.to_string())))
        .with_cpu_profiling(CpuProfilingConfig::default())
        .with_process_resource_usage(ProcessResourceUsageConfig::default())
        .build();
    let dumps = TaskDumpConfig::builder().idle_threshold(Duration::from_secs(1)).build();
    let attach =
        TokioAttachOptions::builder().runtime_name("main").task_tracking_enabled(true).task_dump_config(dumps).build();
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.enable_all().worker_threads(3).max_blocking_threads(2);
    let runtime = recorder.handle().attach_tokio_runtime(builder, attach)?;
    runtime.block_on(async {
        logs::start();
        dial9::spawn(jobs::accept(chores::start()));
        call(75_000).await;
    });
    runtime.shutdown_timeout(Duration::from_secs(5));
    recorder.graceful_shutdown(Duration::from_secs(60));
    Ok(())
}
