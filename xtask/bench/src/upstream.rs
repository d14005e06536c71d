//! The one upstream that every contender talks to. For `acme/app` it serves GitHub's own examples
//! from memory. It hands everything else to the simulator, and repeats its first success for each
//! URL from then on, so that the simulator's time is not measured. Tokens, and the lists of what
//! they cover, differ each time and are never repeated.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use axum::{
    Router,
    body::Bytes,
    extract::State,
    http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header},
    response::{IntoResponse, Response},
    serve::ListenerExt,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use parking_lot::Mutex;
use serde_json::{Value, json};
use system_tests::{Client, World, package_path};

pub(crate) const DESCRIPTION: &str = "node_modules/@octokit/openapi/generated/api.github.com.json";
const LIST_LENGTH: u64 = 30;
const FILE_BYTES: usize = 7_500;
/// By which each answer is checked.
const OPENING_BYTES: usize = 100;
/// More than the gateway stores at once, so that compressing one gains nothing from a repeat.
const FILE_VERSIONS: u64 = 256;
const STABLE_TAG: &str = "\"unchanged\"";

pub(crate) struct Upstream {
    pub(crate) url: String,
    /// Whether a conditional request gets 304. Otherwise every reply has a new ETag.
    pub(crate) is_unchanged: AtomicBool,
    pub(crate) delay_millis: AtomicU64,
    served: AtomicU64,
    /// The paths of `acme/app`, by name and by id.
    roots: [String; 2],
    simulator: Client,
    repeated: Mutex<HashMap<(Method, Uri), Known>>,
    issue: Bytes,
    issues: Bytes,
    pulls: Bytes,
    files: Vec<Bytes>,
    comment: Bytes,
}

#[derive(Clone)]
struct Known {
    status: StatusCode,
    /// It leads to the next page.
    link: Option<HeaderValue>,
    body: Bytes,
}

impl Upstream {
    pub(crate) fn start(world: &World) -> Arc<Self> {
        let description = std::fs::read(package_path(DESCRIPTION));
        let description: Value =
            serde_json::from_slice(&description.expect("the npm packages are installed"))
                .expect("it is JSON");
        let example = |name: &str| description["components"]["examples"][name]["value"].clone();
        // GitHub's example issue is also a pull request, and belongs to another repository.
        let as_issue = |mut issue: Value| {
            issue.as_object_mut().expect("an issue is an object").remove("pull_request");
            issue
        };
        let mut pull = example("pull-request-simple-items")[0].take();
        for side in ["head", "base"] {
            pull[side]["repo"]["id"] = json!(world.app.id());
        }

        let socket = tokio::net::TcpSocket::new_v4().expect("a socket");
        socket.bind(([127, 0, 0, 1], 0).into()).expect("a free port");
        let listener = socket.listen(4096).expect("a listener");
        let upstream = Arc::new(Self {
            url: format!("http://{}", listener.local_addr().expect("an address")),
            roots: ["/repos/acme/app/".into(), format!("/repositories/{}/", world.app.id())],
            is_unchanged: false.into(),
            delay_millis: 0.into(),
            served: 0.into(),
            simulator: Client::new(world.github.api_url()),
            repeated: Mutex::default(),
            issue: as_issue(example("issue")).to_string().into(),
            issues: list_of(&as_issue(example("issue-items")[0].take())),
            pulls: list_of(&pull),
            files: (0..FILE_VERSIONS)
                .map(|seed| {
                    with_content(example("content-file-response-if-content-is-a-file"), seed)
                })
                .collect(),
            comment: example("issue-comment").to_string().into(),
        });
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        tokio::spawn(
            axum::serve(listener, Router::new().fallback(answer).with_state(upstream.clone()))
                .into_future(),
        );
        upstream
    }

    fn known_reply(&self, method: &Method, uri: &Uri) -> Option<Known> {
        let below_app = self.roots.iter().find_map(|root| uri.path().strip_prefix(root));
        let below_app = below_app.unwrap_or_default();
        let resource: Vec<_> = below_app.split('/').collect();
        let (status, example) = match (method.as_str(), resource.as_slice()) {
            ("GET", ["issues", _]) => (StatusCode::OK, &self.issue),
            ("GET", ["issues"]) => (StatusCode::OK, &self.issues),
            ("GET", ["pulls"]) => (StatusCode::OK, &self.pulls),
            ("GET", ["contents", "README.md"]) => {
                let version = self.served.load(Relaxed) % FILE_VERSIONS;
                (StatusCode::OK, &self.files[usize::try_from(version).ok()?])
            }
            ("POST", ["issues", _, "comments"]) => (StatusCode::CREATED, &self.comment),
            _ => return self.repeated.lock().get(&(method.clone(), uri.clone())).cloned(),
        };
        Some(Known { status, link: None, body: example.clone() })
    }

    async fn ask_simulator(
        &self,
        method: Method,
        uri: Uri,
        headers: HeaderMap,
        body: Bytes,
    ) -> Response {
        let request = self.simulator.request(method.clone(), &uri.to_string());
        let reply = self.simulator.send(request.headers(headers).body(body)).await;
        let status = StatusCode::from_u16(reply.status).expect("a status");
        let is_about_tokens =
            ["/app/", "/installation/"].iter().any(|root| uri.path().starts_with(root));
        if status.is_success() && !is_about_tokens {
            let (link, body) =
                (reply.headers.get(header::LINK).cloned(), reply.text.clone().into());
            self.repeated.lock().insert((method, uri), Known { status, link, body });
        }
        (status, reply.headers, reply.text).into_response()
    }
}

/// Real text of any length, which opens with "Apache License".
pub(crate) fn prose(bytes: usize) -> String {
    const LICENCE: &str = include_str!("../../../LICENSE-APACHE");
    LICENCE.repeat(bytes.div_ceil(LICENCE.len()))[..bytes].to_owned()
}

/// The example's content is abridged and is not base64, so prose with its words shuffled takes
/// its place.
fn with_content(mut file: Value, seed: u64) -> Bytes {
    let prose = prose(FILE_BYTES);
    let (opening, rest) = prose.split_at(OPENING_BYTES);
    let mut words: Vec<_> = rest.split(' ').collect();
    fastrand::Rng::with_seed(seed).shuffle(&mut words);
    let prose = format!("{opening}{}", words.join(" "));
    let lines = prose.as_bytes().chunks(45).map(|line| BASE64_STANDARD.encode(line) + "\n");
    (file["size"], file["content"]) = (json!(FILE_BYTES), json!(lines.collect::<String>()));
    file.to_string().into()
}

fn list_of(item: &Value) -> Bytes {
    let numbered = |number| {
        let mut item = item.clone();
        item["number"] = json!(number);
        item
    };
    Value::Array((1..=LIST_LENGTH).map(numbered).collect()).to_string().into()
}

async fn answer(
    State(upstream): State<Arc<Upstream>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let Some(known) = upstream.known_reply(&method, &uri) else {
        return upstream.ask_simulator(method, uri, headers, body).await;
    };
    let count = upstream.served.fetch_add(1, Relaxed);
    match upstream.delay_millis.load(Relaxed) {
        0 => {}
        millis => tokio::time::sleep(Duration::from_millis(millis)).await,
    }
    let tag = if upstream.is_unchanged.load(Relaxed) {
        STABLE_TAG.to_owned()
    } else {
        format!("\"{count}\"")
    };
    if headers.get(header::IF_NONE_MATCH).is_some_and(|sent| *sent == tag) {
        return StatusCode::NOT_MODIFIED.into_response();
    }
    (
        known.status,
        known.link.map(|link| [(header::LINK, link)]),
        [(header::CONTENT_TYPE, "application/json; charset=utf-8"), (header::ETAG, &tag)],
        known.body,
    )
        .into_response()
}
