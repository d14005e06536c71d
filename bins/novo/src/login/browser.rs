//! Signing in with this machine's browser, which brings the code to a loopback port (RFC 8252).

use std::{
    convert::Infallible,
    ffi::OsString,
    process::Stdio,
    sync::{Arc, OnceLock},
    time::Duration,
};

use anyhow::{Context, bail, ensure};
use http_body_util::Full;
use hyper::{
    Request, Response, StatusCode,
    body::{Bytes, Incoming},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::TokioIo;
use novo_oauth::{Parameters, paths};
use novo_primitives::ExposeSecret;
use novo_signing::{Digest, new_token, pkce_challenge, system_ambient};
use tokio::{
    net::{TcpListener, TcpStream},
    process::Command,
    task::JoinSet,
};

use super::server::{Server, Tokens, refused, shown};

const PATIENCE: Duration = Duration::from_mins(10);
const THANKS: &str = "Novo has your answer. Close this tab, and go back to your terminal.\n";

/// The program that opens a page on this machine's screen. None if the person is not in front of one.
pub(crate) fn opener() -> Option<OsString> {
    let variable = |name: &str| std::env::var_os(name).filter(|value| !value.is_empty());
    if variable("SSH_CONNECTION").is_some() {
        return None;
    }
    variable("BROWSER").or_else(|| {
        if cfg!(target_os = "macos") {
            return Some("open".into());
        }
        variable("DISPLAY").or_else(|| variable("WAYLAND_DISPLAY")).map(|_| "xdg-open".into())
    })
}

pub(crate) async fn sign_in(server: &Server, opener: OsString) -> anyhow::Result<Tokens> {
    let listener = TcpListener::bind("127.0.0.1:0").await.context("cannot listen on loopback")?;
    let redirect_uri = format!("http://{}/callback", listener.local_addr()?);
    let [verifier, state] = [(); 2].map(|()| new_token("", &system_ambient()));
    let query = server.form(&[
        ("response_type", "code"),
        ("redirect_uri", redirect_uri.as_str()),
        ("state", state.expose_secret()),
        ("code_challenge", pkce_challenge(&verifier).as_str()),
        ("code_challenge_method", "S256"),
    ]);
    let page = format!("{}{}?{query}", server.url, paths::AUTHORIZE);
    eprintln!("Sign in in your browser. If it does not open, go to this address on this machine,");
    eprintln!("or run `novo login --device` to use another:\n{page}");
    // The address is printed, so the person can do without. Ctrl-C must not close their browser.
    let _ = Command::new(opener)
        .arg(&page)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn();

    let reply =
        tokio::time::timeout(PATIENCE, reply_to(listener, Digest::of(state.expose_secret())));
    let reply = reply.await.ok().context("nobody answered. Run `novo login` again")??;
    ensure!(reply.optional("iss")? == Some(server.url.as_str()), "another server answered");
    let Some(code) = reply.optional("code")? else {
        bail!("not signed in: {}", shown(reply.required("error_description")?));
    };
    let fields = [
        ("grant_type", "authorization_code"),
        ("code", code),
        ("code_verifier", verifier.expose_secret()),
        ("redirect_uri", redirect_uri.as_str()),
    ];
    server.post(paths::TOKEN, &fields).await?.map_err(refused)
}

/// The first request with our `state`. Browsers also ask for icons, and open connections to spare.
async fn reply_to(listener: TcpListener, state: Digest) -> anyhow::Result<Parameters> {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => {
                connections.spawn(serve(accepted?.0, state));
            }
            Some(served) = connections.join_next() => {
                if let Some(reply) = served? {
                    return Ok(reply);
                }
            }
        }
    }
}

async fn serve(stream: TcpStream, state: Digest) -> Option<Parameters> {
    let found = Arc::new(OnceLock::new());
    let keep = found.clone();
    let service = service_fn(move |request: Request<Incoming>| {
        let query = Parameters::parse(request.uri().query().unwrap_or_default().as_bytes());
        let is_ours = |query: &Parameters| query.required("state").map(Digest::of) == Ok(state);
        let mut response = Response::new(Full::<Bytes>::default());
        match query.ok().filter(is_ours) {
            Some(query) => {
                keep.get_or_init(|| query);
                *response.body_mut() = THANKS.into();
            }
            None => *response.status_mut() = StatusCode::NOT_FOUND,
        }
        std::future::ready(Ok::<_, Infallible>(response))
    });
    let connection =
        http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), service);
    drop(connection.await);
    Arc::into_inner(found)?.into_inner()
}
