//! axum with tower-http, on port 3000 until Ctrl-C.

use std::io::Result;
use std::time::Duration;

use axum::extract::{MatchedPath, Path, Request};
use axum::{Router, http::StatusCode, response::Response, routing::get};
use dial9::Dial9TokioHandle;
use tower_http::trace::TraceLayer;
use tracing::{Span, field::Empty, info_span, instrument};

fn main() -> Result<()> {
    recording::run(recording::start(env!("CARGO_CRATE_NAME"))?, serve())
}

async fn serve() -> Result<()> {
    let spans = TraceLayer::new_for_http()
        .make_span_with(|request: &Request| {
            let route = request.extensions().get::<MatchedPath>().map(MatchedPath::as_str);
            info_span!("request", method = %request.method(), route, status = Empty)
        })
        .on_response(|response: &Response, _: Duration, span: &Span| {
            span.record("status", response.status().as_u16());
        });
    let app = Router::new().route("/orders/{id}", get(order)).layer(spans);

    let listener = tokio::net::TcpListener::bind("127.0.0.1:3000").await?;
    let handle = Dial9TokioHandle::current();
    dial9_utils::dial9_axum::axum_0_8::serve(listener, app.into_make_service())
        .with_executor(move |connection| drop(handle.spawn(connection)))
        .with_graceful_shutdown(async { drop(tokio::signal::ctrl_c().await) })
        .await
}

async fn order(Path(id): Path<u64>) -> StatusCode {
    load_order().await;
    if id == 0 { StatusCode::INTERNAL_SERVER_ERROR } else { StatusCode::OK }
}

#[instrument(skip_all)]
async fn load_order() {
    tokio::time::sleep(Duration::from_millis(5)).await;
}
