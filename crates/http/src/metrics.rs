//! The page that Prometheus scrapes.

use std::sync::Arc;

use axum::{Router, http::header::CONTENT_TYPE, routing::get};
use novo_runtime::Gateway;
use prometheus_client::{encoding::text::encode, registry::Registry};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Serves `registry` and the gateway's own metrics at `/metrics`. It asks for no credential, so
/// serve it apart from [`router`](crate::router), where only the operator can reach it.
pub fn metrics_router(gateway: Gateway, mut registry: Registry) -> Router {
    gateway.operations().register_metrics(&mut registry);
    let registry = Arc::new(registry);
    let scrape = move || async move {
        gateway.operations().measure().await;
        let mut page = String::new();
        encode(&mut page, &registry).expect("a string takes any text");
        ([(CONTENT_TYPE, OPEN_METRICS)], page)
    };
    Router::new().route("/metrics", get(scrape))
}
