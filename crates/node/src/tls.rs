//! The one TLS configuration behind every outgoing connection.

use std::{
    path::Path,
    sync::{Arc, OnceLock},
};

use rustls::{
    ClientConfig, DigitallySignedStruct, Error, SignatureScheme,
    client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    crypto::CryptoProvider,
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
};
use rustls_platform_verifier::Verifier;

/// Which servers' certificates are trusted. The default is what the system trusts.
#[derive(Debug, Clone)]
pub struct Tls(Arc<ClientConfig>);

impl Tls {
    /// Trusts the certificates in a PEM file beside the system's.
    pub fn also_trusting(file: &Path) -> Result<Self, crate::Error> {
        let read = || CertificateDer::pem_file_iter(file)?.collect::<Result<Vec<_>, _>>();
        match read() {
            Ok(roots) if roots.is_empty() => {
                Err(crate::Error::Certificates("it holds none".into()))
            }
            Ok(roots) => Ok(Self::new(roots)),
            Err(error) => Err(crate::Error::Certificates(error.to_string())),
        }
    }

    pub fn config(&self) -> &Arc<ClientConfig> {
        &self.0
    }

    fn new(extra_roots: Vec<CertificateDer<'static>>) -> Self {
        #[expect(deprecated, reason = "ring is the project's one crypto library")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let verifier =
            LazyVerifier { extra_roots, provider: provider.clone(), loaded: OnceLock::new() };
        let config = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .expect("ring has the default versions")
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier))
            .with_no_client_auth();
        Self(config.into())
    }
}

impl Default for Tls {
    fn default() -> Self {
        Self::new(Vec::new())
    }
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
