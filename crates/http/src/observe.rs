//! What surrounds every request: its id, its metrics, its log line, and the record of a refusal.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Instant,
};

use axum::{
    Router,
    extract::{MatchedPath, Request, State},
    http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header::AUTHORIZATION},
    middleware::{Next, from_fn_with_state},
    response::Response,
};
use novo_primitives::Ambient;
use novo_runtime::{Gateway, Principal, RefusedRequest};
use prometheus_client::{
    encoding::EncodeLabelSet,
    metrics::{family::Family, histogram::Histogram},
    registry::{Registry, Unit},
};
use tracing::Instrument;

use crate::extract::authenticate;

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
const MAX_REQUEST_ID_BYTES: usize = 128;
const BUCKET_SECONDS: [f64; 9] = [0.001, 0.005, 0.025, 0.1, 0.25, 1.0, 5.0, 15.0, 60.0];
const METHODS: [&str; 7] = ["POST", "GET", "PATCH", "DELETE", "PUT", "HEAD", "OPTIONS"];

/// Each comes from a fixed set, so that callers can neither add series nor show up in them.
#[derive(Debug, Clone, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Labels {
    method: &'static str,
    route: String,
    status: u16,
}

struct Observer {
    gateway: Gateway,
    /// Sets this process's request ids apart from those of other nodes and other starts.
    prefix: u64,
    count: AtomicU64,
    durations: Family<Labels, Histogram>,
}

/// Gives each request of `router` an id, a log line and a place in `registry`, and puts refused
/// management requests on the audit trail. Apply it last: it covers the routes that are there.
pub fn observe(
    router: Router,
    gateway: Gateway,
    ambient: &Ambient,
    registry: &mut Registry,
) -> Router {
    let durations: Family<Labels, Histogram> =
        Family::new_with_constructor(|| Histogram::new(BUCKET_SECONDS));
    let help = "Time from a request's headers to its reply's headers";
    registry.register_with_unit("http_request_duration", help, Unit::Seconds, durations.clone());
    let prefix = u64::from_be_bytes(ambient.random_bytes());
    let observer = Observer { gateway, prefix, count: AtomicU64::new(0), durations };
    router.layer(from_fn_with_state(Arc::new(observer), around))
}

async fn around(State(observer): State<Arc<Observer>>, request: Request, next: Next) -> Response {
    let started = Instant::now();
    let id = observer.request_id(request.headers());
    let shown_id = id.to_str().unwrap_or_default();
    let method = METHODS.into_iter().find(|known| request.method() == known).unwrap_or("other");
    // The pattern and not the URL, whose query can hold a one-time code.
    let route = request.extensions().get().map_or("unmatched", MatchedPath::as_str).to_owned();
    let credential = request.headers().get(AUTHORIZATION).cloned();

    // At the highest level, so that the id is on each line whichever level is logged.
    let span = tracing::error_span!("request", id = shown_id);
    let mut response = next.run(request).instrument(span.clone()).await;

    // The console knows who is signed in, and which route of its nested API was reached.
    let (signed_in, nested) =
        response.extensions_mut().remove::<(Principal, MatchedPath)>().unzip();
    let route = nested.map_or(route, |nested| nested.as_str().to_owned());
    let (status, seconds) = (response.status(), started.elapsed().as_secs_f64());
    let labels = Labels { method, route, status: status.as_u16() };
    observer.durations.get_or_create(&labels).observe(seconds);
    let Labels { route, status: code, .. } = labels;
    if status.is_server_error() {
        span.in_scope(|| tracing::warn!(method, route, status = code, seconds, "request failed"));
    } else if status.is_client_error() {
        span.in_scope(|| tracing::info!(method, route, status = code, seconds, "request refused"));
    } else if tracing::enabled!(tracing::Level::DEBUG) {
        span.in_scope(|| tracing::debug!(method, route, status = code, seconds, "request served"));
    }
    if is_for_the_trail(method, &route, status) {
        let route = format!("{method} {route}");
        let refusal = RefusedRequest { route, status: code, request_id: shown_id.to_owned() };
        Box::pin(observer.record(signed_in, credential, refusal)).await;
    }
    response.headers_mut().insert(REQUEST_ID, id);
    response
}

/// Whatever a credential may not do, and each change that was turned down.
fn is_for_the_trail(method: &str, route: &str, status: StatusCode) -> bool {
    match status {
        StatusCode::FORBIDDEN => true,
        StatusCode::BAD_REQUEST | StatusCode::NOT_FOUND | StatusCode::CONFLICT => {
            Method::GET != method && route.contains("/v1/")
        }
        _ => false,
    }
}

impl Observer {
    /// The id that a load balancer or the caller gave, if it is safe in a log line, or a new one.
    fn request_id(&self, headers: &HeaderMap) -> HeaderValue {
        let is_plain = |id: &&HeaderValue| {
            (1..=MAX_REQUEST_ID_BYTES).contains(&id.len())
                && id
                    .as_bytes()
                    .iter()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte))
        };
        headers.get(REQUEST_ID).filter(is_plain).cloned().unwrap_or_else(|| {
            let count = self.count.fetch_add(1, Ordering::Relaxed);
            HeaderValue::try_from(format!("req_{:016x}{count:08x}", self.prefix))
                .expect("hex digits fit in a header")
        })
    }

    async fn record(
        &self,
        signed_in: Option<Principal>,
        credential: Option<HeaderValue>,
        refusal: RefusedRequest,
    ) {
        let headers = credential.into_iter().map(|value| (AUTHORIZATION, value)).collect();
        let caller = match signed_in {
            None => authenticate(&self.gateway, &headers).await.ok(),
            known => known,
        };
        if let Some(caller) = caller {
            self.gateway.records().note_refusal(&caller, refusal).await;
        }
    }
}
