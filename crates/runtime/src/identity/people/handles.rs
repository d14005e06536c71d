//! How an admin names a person who has not signed in yet. Neither name is an identity: both can
//! pass to somebody else.

use std::{fmt, str::FromStr};

use novo_primitives::string_schema;
use serde::{Deserialize, Serialize};

const MAX_LOGIN_CHARS: usize = 39;
/// So that an address can serve as a name.
const MAX_EMAIL_CHARS: usize = 200;

/// In lower case, since GitHub ignores case.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct GithubLogin(String);

/// With its ASCII letters in lower case. Other letters stay, or two addresses could become one.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Email(String);

impl FromStr for GithubLogin {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // The logins of managed users have an underscore.
        let is_login = (1..=MAX_LOGIN_CHARS).contains(&text.len())
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        is_login.then(|| Self(text.to_ascii_lowercase())).ok_or_else(|| {
            format!("use a login of 1 to {MAX_LOGIN_CHARS} letters, digits and hyphens, without @")
        })
    }
}

impl FromStr for Email {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_address = text.chars().count() <= MAX_EMAIL_CHARS
            && !text.contains(|letter: char| letter.is_whitespace() || letter.is_control())
            && text.split_once('@').is_some_and(|(user, domain)| {
                !user.is_empty() && !domain.is_empty() && !domain.contains('@')
            });
        is_address.then(|| Self(text.to_ascii_lowercase())).ok_or_else(|| {
            format!("use an address like ada@example.com, of at most {MAX_EMAIL_CHARS} characters")
        })
    }
}

macro_rules! text_type {
    ($name:ident, $max:ident) => {
        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }

        string_schema!($name, {"type": "string", "minLength": 1, "maxLength": $max});
    };
}

text_type!(GithubLogin, MAX_LOGIN_CHARS);
text_type!(Email, MAX_EMAIL_CHARS);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_cannot_leave_its_place_in_a_url() {
        for text in ["", "@ada", "a/b", "..", "a?b", "a b", "app[bot]", &"a".repeat(40)] {
            assert!(text.parse::<GithubLogin>().is_err(), "{text}");
        }
        assert_eq!("Ada_Acme".parse::<GithubLogin>().unwrap().as_str(), "ada_acme");
    }

    #[test]
    fn only_ascii_case_is_ignored_in_an_address() {
        let email = |text: &str| text.parse::<Email>().unwrap();
        assert_eq!(email("Kim@Example.com"), email("kim@example.com"));
        assert_ne!(email("\u{212a}im@example.com"), email("kim@example.com"));
        for text in ["kim", "@example.com", "kim@", "a@b@c", "kim @example.com"] {
            assert!(text.parse::<Email>().is_err(), "{text}");
        }
    }
}
