//! What a service needs for pollwatch, whatever its framework.

use std::io::{Error, Result};
use std::time::Duration;

use dial9::cpu::{CpuProfilingConfig, SchedEventConfig};
use dial9::memory::{Dial9Allocator, MemoryProfilingConfig};
use dial9::process::ProcessResourceUsageConfig;
use dial9::{Dial9HandleTokioExt, DiskBuffer, Recorder, RecorderPerfExt, TaskDumpConfig, TokioAttachOptions};
use dial9_utils::tracing_layer::Dial9TracingLayer;
use tracing::Level;
use tracing_subscriber::{filter::Targets, prelude::*};

#[global_allocator]
static ALLOCATOR: Dial9Allocator = Dial9Allocator::system();

/// Records into the folder `traces`. Takes the name of the service's crate.
pub fn start(service: &str) -> Result<Recorder> {
    // Without a filter, libraries fill the trace with their spans.
    let wanted = Targets::new()
        .with_target(service, Level::INFO)
        .with_target("tower_http", Level::DEBUG)
        .with_target("tracing_actix_web", Level::INFO)
        .with_target("otel::tracing", Level::TRACE);
    let subscriber = tracing_subscriber::registry().with(Dial9TracingLayer::new().with_filter(wanted));
    // Unlike init(), this leaves the program's own `log` logger alone.
    tracing::subscriber::set_global_default(subscriber).map_err(Error::other)?;

    let writer = DiskBuffer::builder().base_path("traces").max_total_size(1 << 30).build()?;
    let metadata = [("service", service), ("application.version", env!("CARGO_PKG_VERSION"))];
    Ok(dial9::recorder(writer)
        .segment_metadata(metadata.map(|(key, value)| (key.to_string(), value.to_string())))
        .with_cpu_profiling(CpuProfilingConfig::default())
        .with_sched_events(SchedEventConfig::default())
        .with_process_resource_usage(ProcessResourceUsageConfig::default())
        .with_memory_profiling(MemoryProfilingConfig::builder().track_liveset(true).build())
        .build())
}

/// Runs a server on a recorded runtime, and seals the last segment when it returns.
pub fn run(recorder: Recorder, server: impl Future<Output = Result<()>>) -> Result<()> {
    let dumps = TaskDumpConfig::builder().idle_threshold(Duration::from_millis(100)).build();
    let options = TokioAttachOptions::builder().task_tracking_enabled(true).task_dump_config(dumps).build();
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.enable_all();
    // The runtime must be dropped first, so that its workers hand over their events.
    let result = recorder.handle().attach_tokio_runtime(builder, options)?.block_on(server);
    recorder.graceful_shutdown(Duration::from_secs(10));
    result
}
