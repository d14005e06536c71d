//! The cookies by which a load balancer keeps a session on one server. They last as long as the
//! session, and go only to its origin.

use http::{HeaderMap, HeaderValue, header};
use parking_lot::Mutex;

const MAX_COOKIES: usize = 8;
const MAX_COOKIE_BYTES: usize = 1024;

/// Names and values.
#[derive(Default)]
pub(super) struct Cookies(Mutex<Vec<(String, String)>>);

impl Cookies {
    pub(super) fn keep(&self, reply: &HeaderMap) {
        let lines = reply.get_all(header::SET_COOKIE).iter().filter_map(|line| line.to_str().ok());
        let pairs = lines.filter_map(|line| line.split(';').next());
        for pair in pairs.filter(|pair| pair.len() <= MAX_COOKIE_BYTES) {
            let Some((name, value)) = pair.trim().split_once('=') else { continue };
            let mut cookies = self.0.lock();
            cookies.retain(|(known, _)| known != name);
            if !value.is_empty() && cookies.len() < MAX_COOKIES {
                cookies.push((name.to_owned(), value.to_owned()));
            }
        }
    }

    /// A credential that is itself a cookie stays as it is.
    pub(super) fn added_to(&self, mut request: HeaderMap) -> HeaderMap {
        let pairs: Vec<_> =
            self.0.lock().iter().map(|(name, value)| format!("{name}={value}")).collect();
        if !pairs.is_empty()
            && let Ok(line) = HeaderValue::try_from(pairs.join("; "))
        {
            request.entry(header::COOKIE).or_insert(line);
        }
        request
    }
}
