//! actix-web with tracing-actix-web, on port 3002 until Ctrl-C.

use std::hint::black_box;
use std::io::{Error, Result};
use std::time::Duration;

use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::{App, HttpResponse, HttpServer, body::MessageBody, rt, web};
use tracing::{Span, instrument};
use tracing_actix_web::{DefaultRootSpanBuilder, RootSpanBuilder, TracingLogger, root_span};

/// Adds the thread to each request's span. Nothing else ties a CPU sample to a request here.
struct WithThread;

impl RootSpanBuilder for WithThread {
    fn on_request_start(request: &ServiceRequest) -> Span {
        root_span!(request, tid = dial9::core::current_tid())
    }

    fn on_request_end<B: MessageBody>(span: Span, outcome: &actix_web::Result<ServiceResponse<B>>) {
        DefaultRootSpanBuilder::on_request_end(span, outcome);
    }
}

fn main() -> Result<()> {
    let recorder = recording::start(env!("CARGO_CRATE_NAME"))?;
    // actix builds its workers' runtimes itself, so they find the recorder this way.
    recorder.install_global_handle().map_err(Error::other)?;
    let server = HttpServer::new(|| {
        // Each worker calls this once. Its thread is sampled for as long as the guard is not dropped.
        std::mem::forget(dial9::Dial9Handle::current().track_current_thread());
        App::new().wrap(TracingLogger::<WithThread>::new()).configure(routes)
    });
    let result = rt::System::new().block_on(async { server.bind("127.0.0.1:3002")?.run().await });
    recorder.graceful_shutdown(Duration::from_secs(10));
    result
}

fn routes(app: &mut web::ServiceConfig) {
    app.route("/orders/{id}", web::get().to(order)).route("/report", web::get().to(report));
}

async fn order(id: web::Path<u64>) -> HttpResponse {
    load_order().await;
    if *id == 0 { HttpResponse::InternalServerError().finish() } else { HttpResponse::Ok().finish() }
}

#[instrument(skip_all)]
async fn load_order() {
    rt::time::sleep(Duration::from_millis(5)).await;
}

/// Holds its worker, for pollwatch to find.
async fn report() -> String {
    add_up_sales().to_string()
}

#[inline(never)]
fn add_up_sales() -> u64 {
    let mut total = 0u64;
    for sale in 0..20_000_000 {
        total = black_box(total ^ sale).rotate_left(1);
    }
    total
}
