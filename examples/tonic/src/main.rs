//! tonic with gRPC's health service, on port 3001 until Ctrl-C.

use std::io::{Error, Result};
use std::time::Duration;

use http::{Request, Response};
use tonic::{body::Body, transport::Server};
use tower_http::trace::TraceLayer;
use tracing::{Span, field::Empty, info_span};

fn main() -> Result<()> {
    recording::run(recording::start(env!("CARGO_CRATE_NAME"))?, serve())
}

async fn serve() -> Result<()> {
    let (_reporter, health) = tonic_health::server::health_reporter();
    let spans = TraceLayer::new_for_grpc()
        .make_span_with(|request: &Request<Body>| {
            // A client may send any path, so only the services that exist are named.
            let call = request.uri().path().trim_start_matches('/').split_once('/');
            let (service, method) = call.filter(|(service, _)| ["grpc.health.v1.Health"].contains(service)).unzip();
            info_span!("request", rpc.service = service, rpc.method = method, grpc.status = Empty)
        })
        .on_response(|response: &Response<Body>, _: Duration, span: &Span| {
            // A call that fails before its first message has its code in the headers.
            let code = response.headers().get("grpc-status").and_then(|code| code.to_str().ok());
            span.record("grpc.status", code.unwrap_or("0"));
        });
    Server::builder()
        .layer(spans)
        .add_service(health)
        .serve_with_shutdown(([127, 0, 0, 1], 3001).into(), async { drop(tokio::signal::ctrl_c().await) })
        .await
        .map_err(Error::other)
}
