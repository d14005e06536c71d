use std::fmt;

use novo_primitives::Ambient;

/// RFC 8628's letters, which spell no word and look like no digit.
const LETTERS: &[u8; 20] = b"BCDFGHJKLMNPQRSTVWXZ";
/// 43 bits, which nobody can search through in a code's ten minutes.
const LENGTH: usize = 10;

/// What a device shows, and a person types into a browser elsewhere.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UserCode(String);

impl UserCode {
    pub fn new(ambient: &Ambient) -> Self {
        let index = |_| u32::from_be_bytes(ambient.random_bytes()) as usize % LETTERS.len();
        Self((0..LENGTH).map(index).map(|index| char::from(LETTERS[index])).collect())
    }

    /// Case, spaces and dashes do not matter.
    pub fn parse(typed: &str) -> Option<Self> {
        let letters = typed.replace(|gap: char| gap == '-' || gap.is_whitespace(), "");
        let letters = letters.to_ascii_uppercase();
        let is_code =
            letters.len() == LENGTH && letters.bytes().all(|each| LETTERS.contains(&each));
        is_code.then_some(Self(letters))
    }
}

impl fmt::Display for UserCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (first, second) = self.0.split_at(LENGTH / 2);
        write!(f, "{first}-{second}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_is_read_however_it_is_typed() {
        let code = UserCode::new(&novo_signing::system_ambient());
        let typed = format!(" {} ", code.to_string().to_lowercase().replace('-', " "));
        assert_eq!(UserCode::parse(&typed), Some(code));
        for typed in ["", "BCDFG-HJKL", "BCDFG-HJKLA", "BCDFé-HJKL"] {
            assert_eq!(UserCode::parse(typed), None);
        }
    }
}
