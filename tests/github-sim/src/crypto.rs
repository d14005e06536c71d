//! Random text, digests and the App's key.

use std::{fs, io::Write, process::Command, sync::LazyLock};

use ring::{
    digest,
    rand::{SecureRandom, SystemRandom},
    signature::{RSA_PKCS1_2048_8192_SHA256, RsaKeyPair, UnparsedPublicKey},
};
use rustls::pki_types::{PrivatePkcs1KeyDer, pem::PemObject};

const ALPHANUMERICS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
const CACHED_KEY_FILE: &str = "github-sim-app-key.pem";

pub(crate) static APP_KEY: LazyLock<AppKey> = LazyLock::new(AppKey::load);

#[derive(Clone)]
pub(crate) struct AppKey {
    pub(crate) pem: String,
    public_key: Vec<u8>,
}

impl AppKey {
    /// Generating a key takes up to a second, so processes share one through the temp folder.
    fn load() -> Self {
        let pem = fs::read_to_string(std::env::temp_dir().join(CACHED_KEY_FILE))
            .unwrap_or_else(|_| generate_and_cache());
        Self::from_pem(pem)
    }

    pub(crate) fn from_pem(pem: String) -> Self {
        let der = PrivatePkcs1KeyDer::from_pem_slice(pem.as_bytes()).expect("a PKCS#1 PEM key");
        let pair = RsaKeyPair::from_der(der.secret_pkcs1_der()).expect("an RSA key");
        Self { public_key: pair.public().as_ref().to_vec(), pem }
    }

    pub(crate) fn signed(&self, message: &[u8], signature: &[u8]) -> bool {
        UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, &self.public_key)
            .verify(message, signature)
            .is_ok()
    }
}

fn generate_and_cache() -> String {
    let output = Command::new("openssl")
        .args(["genrsa", "-traditional", "2048"])
        .output()
        .expect("the `openssl` command is installed");
    assert!(output.status.success(), "openssl: {}", String::from_utf8_lossy(&output.stderr));
    let mut file = tempfile::NamedTempFile::new().expect("a writable temp folder");
    file.write_all(&output.stdout).expect("a writable temp folder");
    // Another user may own the cached file; this process then just keeps its own key.
    drop(file.persist(std::env::temp_dir().join(CACHED_KEY_FILE)));
    String::from_utf8(output.stdout).expect("PEM is ASCII")
}

pub(crate) fn random_text(length: usize) -> String {
    let mut bytes = vec![0; length];
    SystemRandom::new().fill(&mut bytes).expect("the system has randomness");
    bytes
        .iter()
        .map(|&byte| char::from(ALPHANUMERICS[usize::from(byte) % ALPHANUMERICS.len()]))
        .collect()
}

pub(crate) fn sha256(parts: &[&[u8]]) -> digest::Digest {
    let mut context = digest::Context::new(&digest::SHA256);
    for part in parts {
        context.update(part);
    }
    context.finish()
}
