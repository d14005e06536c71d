//! No header is accepted unless it holds the time and the tag that were signed.

#![no_main]

use novo_primitives::Timestamp;
use novo_signing::{sign_callback, verify_callback};

libfuzzer_sys::fuzz_target!(|header: &str| {
    let (secret, now) = ("a secret".into(), Timestamp::from_unix_seconds(1_800_000_000));
    if verify_callback(&secret, b"{}", header, now).is_ok() {
        let genuine = sign_callback([&secret], b"{}", now);
        assert!(genuine.split(',').all(|part| header.to_lowercase().contains(part)));
        assert!(verify_callback(&secret, b"[]", header, now).is_err());
    }
});
