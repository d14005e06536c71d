//! Names for imported tools: safe, distinct, and the same in whatever order the tools come.

use std::collections::HashMap;

use novo_primitives::Name;
use novo_signing::Digest;

pub(super) const TOOL_SERVER: &str = "mcp__";
pub(super) const HTTP_CONNECTION: &str = "api__";

/// Model providers accept 64 characters, and an MCP client puts `mcp__novo__` in front.
const MAX_NAME_BYTES: usize = 53;
const MAX_SOURCE_BYTES: usize = 24;
const DIGEST_CHARS: usize = 6;

pub(super) fn is_imported(name: &str) -> bool {
    name.starts_with(TOOL_SERVER) || name.starts_with(HTTP_CONNECTION)
}

/// Such as `api__billing__`. No prefix is the start of another.
pub(super) fn prefix(kind: &str, source: &Name) -> String {
    let stem = sanitized(source.as_str());
    if (1..=MAX_SOURCE_BYTES).contains(&stem.len()) {
        return format!("{kind}{stem}__");
    }
    format!("{kind}{}__", with_digest(&stem, source.as_str(), MAX_SOURCE_BYTES))
}

/// One name for each tool, given as its own name and a text that no other tool shares.
pub(crate) fn names(prefix: &str, tools: &[(&str, &str)]) -> Vec<String> {
    let room = MAX_NAME_BYTES - prefix.len();
    let stems: Vec<_> = tools.iter().map(|(name, _)| sanitized(name)).collect();
    let mut uses = HashMap::<&str, usize>::new();
    for stem in &stems {
        *uses.entry(stem).or_default() += 1;
    }
    let names = stems.iter().zip(tools).map(|(stem, (_, identity))| {
        if uses[stem.as_str()] == 1 && (1..=room).contains(&stem.len()) {
            format!("{prefix}{stem}")
        } else {
            format!("{prefix}{}", with_digest(stem, identity, room))
        }
    });
    names.collect()
}

/// The runs of letters, digits and `-` in `text`, joined by `_`.
pub(crate) fn sanitized(text: &str) -> String {
    let words =
        text.split(|character: char| !character.is_ascii_alphanumeric() && character != '-');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}

fn with_digest(stem: &str, identity: &str, max_bytes: usize) -> String {
    let stem = &stem[..stem.len().min(max_bytes - DIGEST_CHARS - 1)];
    sanitized(&format!("{stem}_{:.DIGEST_CHARS$}", Digest::of(identity)))
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn long_ids_that_differ_only_at_the_end_stay_distinct_in_any_order() {
        let (first, second) = (format!("{:x<89}1", ""), format!("{:x<89}2", ""));
        let forward = names("api__a__", &[(&first, "GET /1"), (&second, "GET /2")]);
        let backward = names("api__a__", &[(&second, "GET /2"), (&first, "GET /1")]);
        assert_ne!(forward[0], forward[1]);
        assert_eq!(forward, [backward[1].clone(), backward[0].clone()]);
    }

    #[test]
    fn only_names_that_clash_get_a_digest() {
        let named = names("api__a__", &[("pets/list", "1"), ("pets.list", "2"), ("get-pet", "3")]);
        assert_eq!(
            named,
            ["api__a__pets_list_6b86b2", "api__a__pets_list_d4735e", "api__a__get-pet"]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn every_name_is_safe_short_and_in_three_parts(source in "[a-zé_ /]{0,40}[é_x]", tool in "[a-zé_ /{]{0,90}") {
            let name = names(&prefix(TOOL_SERVER, &source.parse().unwrap()), &[(&tool, &tool)]).remove(0);
            prop_assert!(name.len() <= MAX_NAME_BYTES && !name.contains("___"));
            let parts: Vec<_> = name.split("__").collect();
            prop_assert!(parts.len() == 3 && parts.iter().all(|part| sanitized(part) == *part && !part.is_empty()));
        }
    }
}
