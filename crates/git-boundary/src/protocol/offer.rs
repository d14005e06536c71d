//! What the gateway tells a client that it has, and can do.

use super::{
    RefQuery,
    packets::{FLUSH, NO_OBJECT, line},
};
use crate::{OfferedRef, OfferedRefs};

const AGENT: &str = concat!("agent=novo/", env!("CARGO_PKG_VERSION"));
const FORMAT: &str = "object-format=sha1";
const FETCH: &str = "multi_ack multi_ack_detailed no-done thin-pack side-band side-band-64k \
    ofs-delta shallow deepen-since deepen-not deepen-relative no-progress include-tag filter \
    allow-tip-sha1-in-want allow-reachable-sha1-in-want";
/// Not `atomic`: each branch of a push is a write of its own.
const PUSH: &str = "report-status delete-refs side-band-64k quiet ofs-delta push-options";

/// The first answer in version 2, which names no ref.
pub fn advertise_commands() -> String {
    let lines = ["version 2", AGENT, "ls-refs=unborn", "fetch=shallow filter", FORMAT];
    lines.map(line).concat() + FLUSH
}

/// The first answer to a fetch in version 0.
pub fn advertise_fetch(offered: &OfferedRefs) -> String {
    let head = offered.head().map(|head| format!("{} HEAD", head.id));
    let refs = offered.refs.iter().flat_map(|(name, OfferedRef { id, peeled })| {
        [Some(format!("{id} {name}")), peeled.as_ref().map(|id| format!("{id} {name}^{{}}"))]
    });
    let capabilities = format!("{FETCH} symref=HEAD:{}", offered.default_branch.full_ref());
    advertise("git-upload-pack", &capabilities, head.into_iter().chain(refs.flatten()))
}

/// The first answer to a push.
pub fn advertise_push(offered: &OfferedRefs) -> String {
    let refs = offered.refs.iter().map(|(name, offered)| format!("{} {name}", offered.id));
    advertise("git-receive-pack", PUSH, refs)
}

fn advertise(service: &str, capabilities: &str, mut refs: impl Iterator<Item = String>) -> String {
    let first = refs.next().unwrap_or_else(|| format!("{NO_OBJECT} capabilities^{{}}"));
    let mut text = line(format_args!("# service={service}")) + FLUSH;
    text += &line(format_args!("{first}\0{capabilities} {FORMAT} {AGENT}"));
    text.extend(refs.map(line));
    text + FLUSH
}

/// The answer to `ls-refs`.
pub fn list_refs(offered: &OfferedRefs, query: &RefQuery) -> String {
    let target = format!(" symref-target:{}", offered.default_branch.full_ref());
    let target = if query.shows_targets { &*target } else { "" };
    let mut text = match offered.head() {
        _ if !query.matches("HEAD") => String::new(),
        Some(head) => line(format_args!("{} HEAD{target}", head.id)),
        None if query.shows_unborn && query.shows_targets => line(format!("unborn HEAD{target}")),
        None => String::new(),
    };
    for (name, OfferedRef { id, peeled }) in &offered.refs {
        if query.matches(name) {
            let peeled = peeled.as_ref().filter(|_| query.peels).map(|id| format!(" peeled:{id}"));
            text += &line(format_args!("{id} {name}{}", peeled.unwrap_or_default()));
        }
    }
    text + FLUSH
}
