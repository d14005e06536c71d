//! The one TLS configuration behind every outgoing connection.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, ensure};
use rustls::{
    ClientConfig, DigitallySignedStruct, Error, SignatureScheme,
    client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    crypto::CryptoProvider,
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
};
use rustls_platform_verifier::Verifier;

#[expect(
    deprecated,
    reason = "ring is the project's one crypto library; rustls only prefers another"
)]
fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// reqwest asks for a process-wide provider.
pub(crate) fn install_provider() {
    let _ = provider().install_default();
}

pub(crate) fn client_config(ca_file: Option<&str>) -> anyhow::Result<Arc<ClientConfig>> {
    let extra_roots = ca_file
        .map(read_certificates)
        .transpose()
        .context("NOVO_CA_FILE must name a file of PEM certificates")?;
    let provider = Arc::new(provider());
    let verifier = LazyVerifier {
        extra_roots: extra_roots.unwrap_or_default(),
        provider: provider.clone(),
        loaded: OnceLock::new(),
    };
    let config =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    Ok(config
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth()
        .into())
}

fn read_certificates(path: &str) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let certificates = CertificateDer::pem_file_iter(path)?.collect::<Result<Vec<_>, _>>()?;
    ensure!(!certificates.is_empty(), "it holds none");
    Ok(certificates)
}

/// The platform's verifier, loaded at the first handshake: reading the system's certificates takes
/// longer than the rest of start-up.
#[derive(Debug)]
struct LazyVerifier {
    extra_roots: Vec<CertificateDer<'static>>,
    provider: Arc<CryptoProvider>,
    loaded: OnceLock<Result<Verifier, Error>>,
}

impl LazyVerifier {
    fn verifier(&self) -> Result<&Verifier, Error> {
        let load =
            || Verifier::new_with_extra_roots(self.extra_roots.clone(), self.provider.clone());
        self.loaded.get_or_init(load).as_ref().map_err(Clone::clone)
    }
}

impl ServerCertVerifier for LazyVerifier {
    fn verify_server_cert(
        &self,
        end_entity: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        server_name: &ServerName<'_>,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.verifier()?.verify_server_cert(
            end_entity,
            intermediates,
            server_name,
            ocsp_response,
            now,
        )
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.verifier()?.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.verifier()?.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
