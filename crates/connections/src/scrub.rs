//! Takes credentials out of text that a server has echoed.

use std::collections::HashSet;

use base64::{Engine, prelude::BASE64_STANDARD};

/// Any run this long that a text shares with a credential is removed. A shorter one is no use to
/// anybody, and would match by chance.
const MIN_RUN: usize = 8;
const MASK: &[u8] = b"[redacted]";

/// Removes each secret, whole or in part, as it is or in base64.
pub fn scrub(text: &[u8], secrets: &[&str]) -> Vec<u8> {
    let forms: Vec<_> = secrets.iter().flat_map(|secret| forms(secret.as_bytes())).collect();
    let runs: HashSet<_> = forms.iter().flat_map(|form| form.windows(MIN_RUN)).collect();
    let mut clean = Vec::with_capacity(text.len());
    let mut masked_until = None;
    for (at, &byte) in text.iter().enumerate() {
        if text.get(at..at + MIN_RUN).is_some_and(|run| runs.contains(run)) {
            if masked_until.is_none_or(|end| end < at) {
                clean.extend(MASK);
            }
            masked_until = Some(at + MIN_RUN);
        } else if masked_until.is_none_or(|end| end <= at) {
            clean.push(byte);
        }
    }
    clean
}

/// Base64 works in threes, so what precedes a secret shifts it into one of three encodings.
fn forms(secret: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let shifted = (0..3).filter_map(|shift| secret.get(shift..));
    shifted.map(|rest| BASE64_STANDARD.encode(rest).into_bytes()).chain([secret.to_vec()])
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn scrubbed(text: &str, secret: &str) -> String {
        String::from_utf8(scrub(text.as_bytes(), &[secret])).unwrap()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 32, ..ProptestConfig::default() })]

        #[test]
        fn any_part_is_removed_and_the_rest_is_kept(
            secret in "ghs_[A-Za-z0-9._-]{516}",
            start in 0..500_usize,
            length in MIN_RUN..20,
        ) {
            let echo = format!("«{}» and «{secret}»", &secret[start..start + length]);
            prop_assert_eq!(scrubbed(&echo, &secret), "«[redacted]» and «[redacted]»");
        }

        #[test]
        fn base64_is_removed_after_any_prefix(secret in "ghs_[A-Za-z0-9]{36}", prefix in "[a-z:]{0,5}") {
            let echo = BASE64_STANDARD.encode(format!("{prefix}{secret}"));
            let left = scrubbed(&echo, &secret).replace("[redacted]", "");
            prop_assert!(left.len() <= (prefix.len() + 2).div_ceil(3) * 4, "{left}");
        }
    }
}
