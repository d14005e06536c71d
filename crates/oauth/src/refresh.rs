//! Refresh tokens. Each use replaces one, so a second use shows that two parties hold it.

use std::time::Duration;

use novo_primitives::{Ambient, ExposeSecret, SecretString, Timestamp};
use novo_signing::{Digest, new_token};
use serde::{Deserialize, Serialize};

pub const ACCESS_TOKEN_LIFE: Duration = Duration::from_hours(1);
/// Then the person signs in again, so whoever their provider has dropped is out.
pub const LOGIN_LIFE: Duration = Duration::from_hours(30 * 24);
/// How many of a client's requests may refresh at once.
pub const MAX_RACERS: usize = 32;
const RACE_WINDOW: Duration = Duration::from_mins(1);
/// From this age of its access token, a client has a reason to refresh.
const DUE_AFTER: Duration = Duration::from_mins(30);

const PREFIX: &str = "novo_refresh_";
const HALF_DIGITS: usize = 64;

/// Its first half is the same in all tokens of one login. So one of any age leads to its login,
/// though no used token is kept.
pub struct RefreshToken(SecretString);

impl RefreshToken {
    pub fn first(ambient: &Ambient) -> Self {
        Self(new_token(new_token(PREFIX, ambient).expose_secret(), ambient))
    }

    pub fn next(&self, ambient: &Ambient) -> Self {
        Self(new_token(self.first_half(), ambient))
    }

    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.strip_prefix(PREFIX)?;
        (digits.len() == 2 * HALF_DIGITS && digits.is_ascii()).then(|| Self(text.into()))
    }

    pub fn family(&self) -> Digest {
        Digest::of(self.first_half())
    }

    pub fn into_secret(self) -> SecretString {
        self.0
    }

    fn first_half(&self) -> &str {
        &self.0.expose_secret()[..PREFIX.len() + HALF_DIGITS]
    }

    fn digest(&self) -> Digest {
        Digest::of(self.0.expose_secret())
    }
}

/// Which of a login's refresh tokens are good.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rotation {
    /// More than one only after a race. The first that is used ends the others.
    live: Vec<Digest>,
    issued_at: Timestamp,
    /// The one before, if it may be shown again during the [`RACE_WINDOW`].
    raced: Option<Digest>,
}

impl Rotation {
    pub fn new(first: &RefreshToken, now: Timestamp) -> Self {
        Self { live: vec![first.digest()], issued_at: now, raced: None }
    }

    /// Trades `shown` for `next`. None if `shown` was used before, which must end the login.
    ///
    /// When an access token runs out, each of a client's open requests may refresh it, and one whose
    /// reply was lost tries again. So a refresh that was due may be repeated for a moment. If a thief
    /// was among those who did, the second party to refresh after that still ends the login.
    pub fn after(&self, shown: &RefreshToken, next: &RefreshToken, now: Timestamp) -> Option<Self> {
        let (shown, age) = (shown.digest(), now.since(self.issued_at));
        if self.live.contains(&shown) {
            return Some(Self {
                raced: (age >= DUE_AFTER).then_some(shown),
                ..Self::new(next, now)
            });
        }
        let is_race =
            self.raced == Some(shown) && age < RACE_WINDOW && self.live.len() < MAX_RACERS;
        is_race.then(|| Self { live: [&self.live[..], &[next.digest()]].concat(), ..*self })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: Timestamp = Timestamp::from_unix_seconds(0);

    fn tokens() -> [RefreshToken; 4] {
        let ambient = novo_signing::system_ambient();
        let first = RefreshToken::first(&ambient);
        std::array::from_fn(|_| first.next(&ambient))
    }

    #[test]
    fn tokens_of_one_login_share_a_family() {
        let ([first, second, ..], [other, ..]) = (tokens(), tokens());
        assert_eq!(first.family(), second.family());
        assert_ne!(first.family(), other.family());
        assert!(RefreshToken::parse(first.into_secret().expose_secret()).is_some());
        assert!(RefreshToken::parse(&format!("{PREFIX}{}", "é".repeat(HALF_DIGITS))).is_none());
    }

    #[test]
    fn a_refresh_that_was_not_due_cannot_be_repeated() {
        let [first, second, third, _] = tokens();
        let rotation = Rotation::new(&first, START).after(&first, &second, START).unwrap();
        assert_eq!(rotation.after(&first, &third, START), None);
        assert!(rotation.after(&second, &third, START).is_some());
    }

    #[test]
    fn after_a_race_either_token_works_and_then_only_that_one() {
        let ([first, left, right, next], due) = (tokens(), START + ACCESS_TOKEN_LIFE);
        let once = Rotation::new(&first, START).after(&first, &left, due).unwrap();
        let twice = once.after(&first, &right, due).unwrap();
        for (kept, dropped) in [(&left, &right), (&right, &left)] {
            let rotation = twice.after(kept, &next, due).unwrap();
            assert_eq!(rotation.after(dropped, &next, due), None);
            assert_eq!(rotation.after(&first, &next, due), None);
        }
    }

    #[test]
    fn a_race_is_bounded_in_time_and_in_number() {
        let ([first, second, ..], due) = (tokens(), START + ACCESS_TOKEN_LIFE);
        let repeat = |rotation: &Rotation| rotation.after(&first, &second, due);
        let once = repeat(&Rotation::new(&first, START)).unwrap();
        assert_eq!(once.after(&first, &second, due + RACE_WINDOW), None);
        assert_eq!(std::iter::successors(Some(once), repeat).count(), MAX_RACERS);
    }
}
