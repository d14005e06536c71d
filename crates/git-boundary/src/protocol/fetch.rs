//! The body of a request to `git-upload-pack`.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::packets::{DELIMITER, FLUSH, Malformed, Packet, line, next, object_id, word};
use crate::CommitSha;

/// With more, every ref is listed. Git then picks those that it meant.
const MAX_PREFIXES: usize = 256;
const MAX_EXCLUDED_REFS: usize = 100;
/// Git takes the largest depth as "send what lies behind any commit that I name", even one that no
/// ref leads to. At any other depth it walks from the refs.
const MAX_DEPTH: u64 = 1 << 30;

/// What a fetch may ask for in either version.
const OPTIONS: [&str; 5] =
    ["deepen-relative", "include-tag", "no-progress", "ofs-delta", "thin-pack"];
/// What version 2 implies, and version 0 must ask for.
const OLDER_OPTIONS: [&str; 6] =
    ["filter", "multi_ack", "multi_ack_detailed", "no-done", "side-band", "side-band-64k"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Version {
    V0,
    V2,
}

impl Version {
    /// From the `Git-Protocol` header. A client that asks for version 1 also speaks version 0.
    pub fn asked_in(header: &str) -> Self {
        if header.split(':').any(|field| field == "version=2") { Self::V2 } else { Self::V0 }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum UploadRequest {
    /// Git tries its credential with this before it sends a large request.
    Nothing,
    ListRefs(RefQuery),
    Fetch(FetchRequest),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RefQuery {
    /// Never empty.
    pub prefixes: Vec<String>,
    pub(super) peels: bool,
    pub(super) shows_targets: bool,
    pub(super) shows_unborn: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FetchRequest {
    version: Version,
    wants: BTreeSet<CommitSha>,
    haves: Vec<CommitSha>,
    shallows: BTreeSet<CommitSha>,
    options: BTreeSet<&'static str>,
    /// What cuts the history short or filters it, by keyword.
    limits: BTreeMap<&'static str, String>,
    excluded_refs: BTreeSet<String>,
    is_done: bool,
}

impl UploadRequest {
    pub fn read(version: Version, mut body: &[u8]) -> Result<Self, Malformed> {
        if body == FLUSH.as_bytes() {
            return Ok(Self::Nothing);
        }
        if version == Version::V0 {
            return FetchRequest::read(version, body).map(Self::Fetch);
        }
        let mut command = None;
        while let Some(Packet::Line(line)) = next(&mut body)? {
            command = line.strip_prefix("command=").or(command);
        }
        match command {
            Some("ls-refs") => RefQuery::read(body).map(Self::ListRefs),
            Some("fetch") => FetchRequest::read(version, body).map(Self::Fetch),
            _ => Err(Malformed("its command is neither `ls-refs` nor `fetch`")),
        }
    }
}

impl RefQuery {
    fn read(mut body: &[u8]) -> Result<Self, Malformed> {
        let mut query =
            Self { prefixes: Vec::new(), peels: false, shows_targets: false, shows_unborn: false };
        while let Some(Packet::Line(line)) = next(&mut body)? {
            match line.split_once(' ').unwrap_or((line, "")) {
                ("peel", "") => query.peels = true,
                ("symrefs", "") => query.shows_targets = true,
                ("unborn", "") => query.shows_unborn = true,
                ("ref-prefix", _) if query.prefixes.len() > MAX_PREFIXES => {}
                ("ref-prefix", "") => query.prefixes.push(String::new()),
                ("ref-prefix", prefix) => query.prefixes.push(word(prefix)?.to_owned()),
                _ => return Err(Malformed("`ls-refs` has an unknown argument")),
            }
        }
        if !(1..=MAX_PREFIXES).contains(&query.prefixes.len()) {
            query.prefixes = vec!["HEAD".into(), "refs/".into()];
        }
        Ok(query)
    }

    pub(super) fn matches(&self, name: &str) -> bool {
        self.prefixes.iter().any(|prefix| name.starts_with(prefix))
    }
}

impl FetchRequest {
    fn read(version: Version, mut body: &[u8]) -> Result<Self, Malformed> {
        let mut request = Self {
            version,
            wants: BTreeSet::new(),
            haves: Vec::new(),
            shallows: BTreeSet::new(),
            options: BTreeSet::new(),
            limits: BTreeMap::new(),
            excluded_refs: BTreeSet::new(),
            is_done: false,
        };
        let mut seen = HashSet::new();
        while let Some(packet) = next(&mut body)? {
            let Packet::Line(line) = packet else { continue };
            match line.split_once(' ').unwrap_or((line, "")) {
                ("have", id) => {
                    let id = object_id(id)?;
                    if seen.insert(id.clone()) {
                        request.haves.push(id);
                    }
                }
                (keyword, value) => request.add(keyword, value)?,
            }
        }
        if request.wants.is_empty() { Err(Malformed("it wants nothing")) } else { Ok(request) }
    }

    fn add(&mut self, keyword: &str, value: &str) -> Result<(), Malformed> {
        let number = || value.parse::<u64>().map_err(|_| Malformed("a depth or time is no number"));
        match keyword {
            "want" => {
                let (id, asked) = value.split_once(' ').unwrap_or((value, ""));
                self.wants.insert(object_id(id)?);
                if self.version == Version::V0 {
                    let known = OPTIONS.into_iter().chain(OLDER_OPTIONS);
                    self.options
                        .extend(known.filter(|it| asked.split(' ').any(|each| each == *it)));
                }
            }
            "shallow" => drop(self.shallows.insert(object_id(value)?)),
            "deepen" => drop(self.limits.insert("deepen", number()?.min(MAX_DEPTH).to_string())),
            "deepen-since" => drop(self.limits.insert("deepen-since", number()?.to_string())),
            "filter" => drop(self.limits.insert("filter", word(value)?.to_owned())),
            "deepen-not" if self.excluded_refs.len() < MAX_EXCLUDED_REFS => {
                self.excluded_refs.insert(word(value)?.to_owned());
            }
            "done" => self.is_done = true,
            _ => {
                let option = OPTIONS.into_iter().find(|known| *known == keyword);
                self.options.insert(option.ok_or(Malformed("a fetch has an unknown argument"))?);
            }
        }
        Ok(())
    }

    pub fn version(&self) -> Version {
        self.version
    }

    /// Whether the client has stopped looking for commits that both sides have.
    pub fn is_done(&self) -> bool {
        self.is_done
    }

    pub fn wants(&self) -> &BTreeSet<CommitSha> {
        &self.wants
    }

    /// Whether the client takes the annotated tags of whatever it is sent.
    pub(crate) fn includes_tags(&self) -> bool {
        self.options.contains("include-tag")
    }

    /// Whether it names refs, as `--shallow-exclude` does.
    pub(crate) fn names_refs(&self) -> bool {
        !self.excluded_refs.is_empty()
    }

    /// The request as git reads it.
    pub fn write(&self) -> String {
        let each = |keyword: &str, id: &CommitSha| line(format_args!("{keyword} {id}"));
        let shallows = self.shallows.iter().map(|id| each("shallow", id));
        let limits = self.limits.iter().map(|(keyword, value)| line(format!("{keyword} {value}")));
        let excluded = self.excluded_refs.iter().map(|name| line(format!("deepen-not {name}")));
        let bounds: String = shallows.chain(limits).chain(excluded).collect();
        let haves: String = self.haves.iter().map(|id| each("have", id)).collect();
        let done = if self.is_done { line("done") } else { String::new() };
        if self.version == Version::V2 {
            let options: String = self.options.iter().map(line).collect();
            let wants: String = self.wants.iter().map(|id| each("want", id)).collect();
            let command = line("command=fetch");
            return [&*command, DELIMITER, &options, &wants, &bounds, &haves, &done, FLUSH]
                .concat();
        }
        let mut options: String = self.options.iter().flat_map(|option| [" ", *option]).collect();
        let want = |id| line(format_args!("want {id}{}", std::mem::take(&mut options)));
        let wants: String = self.wants.iter().map(want).collect();
        // The first request of a shallow fetch ends with its wants.
        let end = if self.is_done || haves.is_empty() { "" } else { FLUSH };
        [&*wants, &bounds, FLUSH, &haves, &done, end].concat()
    }
}

#[cfg(test)]
mod tests {
    use proptest::{
        prelude::*,
        test_runner::{Config, RngSeed},
    };

    use super::*;

    fn fetch(version: Version, lines: &[String]) -> Result<FetchRequest, Malformed> {
        FetchRequest::read(version, lines.iter().map(line).collect::<String>().as_bytes())
    }

    fn want() -> String {
        format!("want {}", "a".repeat(40))
    }

    #[test]
    fn the_depth_that_git_takes_for_endless_is_never_passed_on() {
        let request = fetch(Version::V2, &[want(), "deepen 2147483647".into()]).unwrap();
        assert!(request.write().contains("deepen 1073741824\n"));
        assert!(fetch(Version::V2, &[want(), "deepen 0x7fffffff".into()]).is_err());
    }

    #[test]
    fn what_was_not_advertised_is_refused() {
        for argument in
            ["want-ref refs/heads/main", "packfile-uris https", "want main", "filter a b"]
        {
            assert!(fetch(Version::V2, &[want(), argument.into()]).is_err(), "{argument}");
        }
        let command = line("command=object-info") + FLUSH;
        assert!(UploadRequest::read(Version::V2, command.as_bytes()).is_err());
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn git_is_given_the_request_that_was_checked(
            is_older: bool,
            lines in prop::collection::vec(
                "(want|have|shallow) [ab]{40}( thin-pack| no-done)?|deepen [1-9]{1,12}|\
                 (filter|deepen-not) [a:\n]{1,3}|done|include-tag",
                0..6,
            ),
        ) {
            let version = if is_older { Version::V0 } else { Version::V2 };
            if let Ok(request) = fetch(version, &lines) {
                let again = UploadRequest::read(version, request.write().as_bytes());
                prop_assert_eq!(again, Ok(UploadRequest::Fetch(request)));
            }
        }
    }
}
