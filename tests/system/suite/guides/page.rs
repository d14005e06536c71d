//! The fenced blocks of a guide. Each is one of these, and any other fails the test:
//!
//! - `sh`, which is run;
//! - `text` after such a block, whose lines that block must print, with `…` for anything;
//! - marked `<!-- from: PATH -->` on the line before, and so an excerpt of that file;
//! - marked `<!-- not run: REASON -->`.

use std::{collections::VecDeque, fs};

use system_tests::package_path;

pub(super) const FOLDER: &str = "../../docs/guides";

#[derive(Debug, Default)]
pub(super) struct Block {
    pub(super) script: String,
    sample: String,
}

impl Block {
    pub(super) fn assert_sample_is_in(&self, printed: &str) {
        for line in self.sample.lines() {
            let pieces: Vec<_> = line.split('…').map(regex::escape).collect();
            let pattern = regex::Regex::new(&pieces.join(".*")).unwrap();
            assert!(pattern.is_match(printed), "the guide shows `{line}`, but got:\n{printed}");
        }
    }
}

/// The blocks that a reader of the guide runs, in order.
pub(super) fn blocks_of(guide: &str) -> VecDeque<Block> {
    parse(&fs::read_to_string(package_path(&format!("{FOLDER}/{guide}.md"))).unwrap())
}

fn parse(markdown: &str) -> VecDeque<Block> {
    let (mut blocks, mut follows_script) = (VecDeque::<Block>::new(), false);
    let (mut lines, mut previous) = (markdown.lines(), "");
    while let Some(line) = lines.next() {
        let before = std::mem::replace(&mut previous, line);
        let Some(language) = line.trim_start().strip_prefix("```") else { continue };
        let body: Vec<_> = lines.by_ref().take_while(|line| line.trim() != "```").collect();
        let body = body.join("\n");
        let may_be_sample = std::mem::take(&mut follows_script);
        if let Some(path) = mark(before, "from") {
            let source = fs::read_to_string(package_path("../..").join(path)).unwrap();
            assert!(unindented(&source).contains(&unindented(&body)), "{path} lacks:\n{body}");
        } else if mark(before, "not run").is_none() {
            if language == "sh" {
                blocks.push_back(Block { script: body, ..Block::default() });
                follows_script = true;
            } else {
                assert!(language == "text" && may_be_sample, "neither run nor marked:\n{body}");
                blocks.back_mut().unwrap().sample = body;
            }
        }
    }
    blocks
}

fn mark<'a>(line: &'a str, kind: &str) -> Option<&'a str> {
    let words = line.trim().strip_prefix(&format!("<!-- {kind}:"))?.strip_suffix("-->")?;
    Some(words.trim()).filter(|words| !words.is_empty())
}

fn unindented(code: &str) -> String {
    code.lines().map(str::trim).collect::<Vec<_>>().join("\n")
}

#[test]
#[should_panic(expected = "neither run nor marked")]
fn a_block_in_another_language_fails() {
    parse("```bash\nnovo serve\n```");
}

#[test]
fn a_mark_without_a_reason_excuses_nothing() {
    assert_eq!(parse("<!-- not run: -->\n```sh\nnovo serve\n```").len(), 1);
    assert!(parse("<!-- not run: It needs a model. -->\n```sh\nclaude\n```").is_empty());
}
