use url::form_urlencoded;

use crate::{ErrorCode::InvalidRequest, OauthError};

/// Of a query or a form.
pub const MAX_REQUEST_BYTES: usize = 8 * 1024;

/// A request's query or form. A parameter without a value counts as left out.
pub struct Parameters(Vec<(String, String)>);

impl Parameters {
    pub fn parse(encoded: &[u8]) -> Result<Self, OauthError> {
        if encoded.len() > MAX_REQUEST_BYTES {
            let reason = format!("a request may have {MAX_REQUEST_BYTES} bytes at most");
            return Err(InvalidRequest.because(reason));
        }
        let pairs = form_urlencoded::parse(encoded).filter(|(_, value)| !value.is_empty());
        Ok(Self(pairs.map(|(name, value)| (name.into(), value.into())).collect()))
    }

    pub(crate) fn all(&self, name: &'static str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(each, _)| each == name).map(|(_, value)| value.as_str())
    }

    pub fn optional(&self, name: &'static str) -> Result<Option<&str>, OauthError> {
        let mut values = self.all(name);
        match (values.next(), values.next()) {
            (value, None) => Ok(value),
            _ => Err(InvalidRequest.because(format!("send `{name}` only once"))),
        }
    }

    pub fn required(&self, name: &'static str) -> Result<&str, OauthError> {
        self.optional(name)?.ok_or_else(|| InvalidRequest.because(format!("`{name}` is missing")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_repeated_or_oversized_parameter_is_refused() {
        let parameters = Parameters::parse(b"empty=&twice=1&twice=1&once=a+b%26").unwrap();
        assert_eq!(parameters.required("once"), Ok("a b&"));
        assert!(parameters.required("empty").is_err());
        assert!(parameters.optional("twice").is_err());
        assert!(Parameters::parse(&[b'a'; MAX_REQUEST_BYTES + 1]).is_err());
    }
}
