//! Servers on loopback, and a client that may reach them.

use std::sync::Arc;

use novo_network::{AddressGuard, Network, Proxy};
use rustls::{ClientConfig, RootCertStore};
use tokio::net::TcpListener;
use url::Url;

use crate::GuardedClient;

pub(crate) fn client_with(guard: AddressGuard, proxy: Option<Proxy>) -> GuardedClient {
    #[expect(deprecated, reason = "the workspace builds no other provider")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let tls = tls.unwrap().with_root_certificates(RootCertStore::empty()).with_no_client_auth();
    GuardedClient::new(&Network::new(&tls, proxy), guard)
}

pub(crate) fn client() -> GuardedClient {
    client_with(AddressGuard::system("127.0.0.1".parse().unwrap()), None)
}

pub(crate) async fn serve(router: axum::Router) -> Url {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap()).parse().unwrap();
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}
