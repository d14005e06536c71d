//! Keeps projected secrets out of results. It stops accidents, not a command that sets out to
//! disguise a value.

use std::collections::BTreeSet;

use base64::{Engine, engine::general_purpose::STANDARD};
use memchr::memmem;
use novo_primitives::{ExposeSecret, SecretString};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// Anything shorter occurs in ordinary text, and hiding it there would spell it out.
const MIN_HIDDEN_BYTES: usize = 4;
/// A line of a longer secret is hidden on its own from this length.
const MIN_LINE_BYTES: usize = 16;
const LABEL: &[u8] = b"[redacted]";

const URL_COMPONENT: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// What strict encoders, RFC 3986, Python, HTML forms and JavaScript each escape.
const URL_ESCAPES: [&AsciiSet; 5] = [
    NON_ALPHANUMERIC,
    URL_COMPONENT,
    &URL_COMPONENT.remove(b'/'),
    &URL_COMPONENT.add(b'~').remove(b'*'),
    &URL_COMPONENT.remove(b'!').remove(b'\'').remove(b'(').remove(b')').remove(b'*'),
];

/// The ends at which a piece was cut from something longer, perhaps through a secret.
#[derive(Debug, Clone, Copy, Default)]
pub struct Cut {
    pub start: bool,
    pub end: bool,
}

impl Cut {
    pub const NONE: Self = Self { start: false, end: false };
    pub const END: Self = Self { start: false, end: true };
}

/// Overwrites secrets in place. Lengths and line breaks stay, so offsets into a file still hold.
#[derive(Default)]
pub struct Redactor {
    /// Without line breaks, since encoders wrap their output.
    forms: BTreeSet<Vec<u8>>,
}

impl Redactor {
    pub fn new<'a>(secrets: impl IntoIterator<Item = &'a SecretString>) -> Self {
        let forms = secrets.into_iter().flat_map(|secret| forms_of(secret.expose_secret()));
        let forms = forms.map(|form| unwrapped(form.as_bytes()));
        Self { forms: forms.filter(|form| form.len() >= MIN_HIDDEN_BYTES).collect() }
    }

    pub fn hide(&self, bytes: &mut [u8], cut: Cut) {
        if self.forms.is_empty() {
            return;
        }
        let text = unwrapped(bytes);
        let mut is_secret = vec![false; text.len()];
        for form in &self.forms {
            for start in memmem::find_iter(&text, form) {
                is_secret[start..start + form.len()].fill(true);
            }
            let lengths = || (MIN_HIDDEN_BYTES..=form.len().min(text.len())).rev();
            if cut.start
                && let Some(length) = lengths().find(|&n| form.ends_with(&text[..n]))
            {
                is_secret[..length].fill(true);
            }
            if cut.end
                && let Some(length) = lengths().find(|&n| text.ends_with(&form[..n]))
            {
                is_secret[text.len() - length..].fill(true);
            }
            if cut.start
                && cut.end
                && text.len() >= MIN_HIDDEN_BYTES
                && memmem::find(form, &text).is_some()
            {
                is_secret.fill(true);
            }
        }
        let mut places = bytes.iter_mut().filter(|byte| !is_line_break(**byte));
        for run in is_secret.chunk_by(|a, b| a == b) {
            let label = if run.len() >= LABEL.len() { LABEL } else { &[] };
            for (index, byte) in places.by_ref().take(run.len()).enumerate() {
                if run[0] {
                    *byte = label.get(index).copied().unwrap_or(b'*');
                }
            }
        }
    }

    pub fn hide_in(&self, text: &mut String, cut: Cut) {
        *text = self.text(std::mem::take(text), cut);
    }

    /// `bytes` as text, with secrets hidden.
    pub fn text(&self, bytes: impl Into<Vec<u8>>, cut: Cut) -> String {
        let mut bytes = bytes.into();
        self.hide(&mut bytes, cut);
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

fn is_line_break(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

fn unwrapped(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().copied().filter(|&byte| !is_line_break(byte)).collect()
}

fn forms_of(secret: &str) -> Vec<String> {
    if secret.len() < MIN_HIDDEN_BYTES {
        return Vec::new();
    }
    let quoted = serde_json::Value::from(secret).to_string();
    let json = &quoted[1..quoted.len() - 1];
    let mut forms = vec![secret.to_owned(), json.to_owned()];
    // As PHP and .NET write the signs of a base64 key in JSON.
    forms.extend([json.replace('/', r"\/"), json.replace('+', r"\u002B")]);
    forms.extend(secret.lines().filter(|line| line.len() >= MIN_LINE_BYTES).map(str::to_owned));
    for escapes in URL_ESCAPES {
        let encoded = utf8_percent_encode(secret, escapes).to_string();
        forms.extend([encoded.replace("%20", "+"), encoded]);
    }
    for encoded in
        [STANDARD.encode(secret)].into_iter().chain((0..3).map(|n| base64_core(secret, n)))
    {
        forms.extend([encoded.replace('+', "-").replace('/', "_"), encoded]);
    }
    forms
}

/// The base64 digits that `secret` alone decides when `before` other bytes precede it, as in
/// `user:password`.
fn base64_core(secret: &str, before: usize) -> String {
    let encoded = STANDARD.encode([&[0; 2][..before], secret.as_bytes()].concat());
    encoded[(before * 8).div_ceil(6)..(before + secret.len()) * 8 / 6].to_owned()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    const SECRET: &str = "s3cr3t/with spaces+\"signs\"?~~~";

    fn hidden(secret: &str, text: &str, cut: Cut) -> String {
        Redactor::new([&secret.into()]).text(text, cut)
    }

    #[test]
    fn raw_and_encoded_forms_are_hidden() {
        for form in [
            SECRET,
            r#"s3cr3t/with spaces+\"signs\"?~~~"#,
            r#"s3cr3t\/with spaces+\"signs\"?~~~"#,
            r#"s3cr3t/with spaces\u002B\"signs\"?~~~"#,
            "s3cr3t%2Fwith%20spaces%2B%22signs%22%3F~~~",
            "s3cr3t%2Fwith+spaces%2B%22signs%22%3F%7E%7E%7E",
            &STANDARD.encode(SECRET),
        ] {
            let expected = format!("a {:*<1$} b", "[redacted]", form.len());
            assert_eq!(hidden(SECRET, &format!("a {form} b"), Cut::default()), expected);
        }
    }

    #[test]
    fn one_line_of_a_key_is_hidden() {
        let key = "first-line-of-the-key\nsecond-line-of-the-key\n";
        assert!(!hidden(key, "2: second-line-of-the-key", Cut::default()).contains("second"));
    }

    #[test]
    fn a_part_is_hidden_only_at_a_cut() {
        assert_eq!(hidden(SECRET, "say s3cr3t", Cut::default()), "say s3cr3t");
        assert_eq!(hidden(SECRET, "say s3cr3t", Cut { start: false, end: true }), "say ******");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_cut_shows_more_than_three_bytes(secret in "[A-Z]{8,40}", from in 0..50_usize, length in 0..50_usize) {
            let whole = format!("....{secret}{}", ".".repeat(100));
            let piece = hidden(&secret, &whole[from..from + length], Cut { start: true, end: true });
            prop_assert_eq!(piece.len(), length);
            prop_assert!(piece.matches(char::is_uppercase).count() < MIN_HIDDEN_BYTES, "{}", piece);
        }

        #[test]
        fn wrapped_base64_is_hidden_at_any_alignment(secret in "[ -~]{30,120}", user in "[a-z]{0,5}") {
            let encoded = STANDARD.encode(format!("{user}{secret}\n"));
            let lines: Vec<_> = encoded.as_bytes().chunks(20).collect();
            let wrapped = String::from_utf8(lines.join(&b'\n')).unwrap();
            let shown = hidden(&secret, &wrapped, Cut::default()).replace('\n', "");
            prop_assert!(shown.matches('*').count() + LABEL.len() + 2 >= secret.len() * 4 / 3);
        }
    }
}
