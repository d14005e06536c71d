//! A diff of a size to read at once, which names all that it leaves out, and the whole of it.

use serde::Serialize;

use crate::quote;

const MAX_DIFF_BYTES: usize = 256 << 10;
/// So that one generated file does not crowd out the others.
const MAX_PART_BYTES: usize = 64 << 10;
const MAX_OMISSIONS: usize = 100;
const MAX_WHOLE_BYTES: usize = 16 << 20;

/// The changes of a write, as an approver is shown them.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ShownDiff {
    diff: String,
    /// What `diff` lacks, and why.
    not_shown: Vec<String>,
    /// How many entries `not_shown` would have without its own limit.
    not_shown_count: usize,
    /// Once `diff` has been cut, what it would be otherwise. An approval keeps it apart.
    #[serde(skip_serializing_if = "Option::is_none")]
    whole_diff: Option<String>,
    #[serde(skip)]
    is_whole_cut: bool,
}

impl ShownDiff {
    /// Adds as much as fits of a part, which is usually one file's patch.
    pub fn add(&mut self, name: &str, part: &str) {
        self.add_through(name, part, str::to_owned);
    }

    /// `show` is given the piece that fits, and the whole part if that is more.
    pub(crate) fn add_through(&mut self, name: &str, part: &str, show: impl Fn(&str) -> String) {
        let room = MAX_PART_BYTES.min(MAX_DIFF_BYTES.saturating_sub(self.diff.len()));
        let fitting = &part[..part.floor_char_boundary(room)];
        let (kept, rest) = part.split_at(fitting.rfind('\n').map_or(0, |end| end + 1));
        if self.whole_diff.is_some() || !rest.is_empty() {
            self.add_to_whole(&show(part));
        }
        self.diff += &show(kept);
        if rest.is_empty() {
            return;
        }
        let (cut, all) = (rest.lines().count(), part.lines().count());
        self.omit(name, &format!("cut for size, by {cut} of its {all} lines"));
        if !kept.is_empty() {
            self.diff += "\\ Cut here for size\n";
        }
    }

    fn add_to_whole(&mut self, part: &str) {
        let whole = self.whole_diff.get_or_insert_with(|| self.diff.clone());
        if self.is_whole_cut {
            return;
        }
        self.is_whole_cut = whole.len() + part.len() > MAX_WHOLE_BYTES;
        whole.push_str(if self.is_whole_cut { "\\ The rest is too large to keep\n" } else { part });
    }

    pub fn omit(&mut self, name: &str, why: &str) {
        self.not_shown_count += 1;
        if self.not_shown.len() < MAX_OMISSIONS {
            self.not_shown.push(format!("{}: {why}", quote::shortened(name)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_part_is_cut_at_a_line_and_leaves_room_for_the_next() {
        let mut shown = ShownDiff::default();
        shown.add("lock", &"+é\n".repeat(MAX_PART_BYTES / 4 + 2));
        shown.add("small", "+small\n");
        assert!(shown.diff.ends_with("+é\n\\ Cut here for size\n+small\n"));
        assert_eq!(shown.not_shown, ["lock: cut for size, by 2 of its 16386 lines"]);
        assert_eq!(shown.whole_diff, Some("+é\n".repeat(MAX_PART_BYTES / 4 + 2) + "+small\n"));
    }

    #[test]
    fn any_number_of_parts_stays_in_bounds_and_is_counted() {
        let (mut shown, part) = (ShownDiff::default(), "+\n".repeat(MAX_PART_BYTES / 2));
        for _ in 0..150 {
            shown.add("file", &part);
        }
        assert_eq!(shown.diff.len(), MAX_DIFF_BYTES);
        assert_eq!((shown.not_shown.len(), shown.not_shown_count), (MAX_OMISSIONS, 146));
    }
}
