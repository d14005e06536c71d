//! A backend's answer as a model reads it.

use std::fmt::Display;

use novo_tools::{Fence, Reply, Text, visible};
use novo_workspaces::{Entry, EntryKind, Match};
use serde::Serialize;
use serde_json::{Value, json};

use super::{FileText, Input, ListFiles, Output, ReadFile, Rows, ShellOutput};

/// Room for two fences' markers and the lines that stand for what was left out.
const SHELL_OVERHEAD_BYTES: usize = 400;
/// Of output that is too long, one part in this many comes from its start. Errors come last.
const HEAD_SHARE: usize = 3;

pub(super) fn reply(mut text: Text, input: &Input, output: Output) -> Reply {
    match (output, input) {
        (Output::AfterRemoval(removal, output), _) => {
            text.line(removal);
            reply(text, input, *output)
        }
        (Output::Shell(output), _) => shell(text, &output),
        (Output::File(file), Input::ReadFile(input)) => read_file(text, input, &file),
        (Output::Written(written), _) => {
            text.line(format_args!("Wrote {} bytes.", written.size));
            text.reply(&written)
        }
        (Output::Edited(edited), _) => {
            text.line(format_args!("Replacements made: {}.", edited.replacements));
            text.reply(&edited)
        }
        (Output::Entries(found), Input::ListFiles(input)) => rows(text, input, &found, entry_row),
        (Output::Matches(found), Input::SearchFiles(input)) => {
            rows(text, &input.files, &found, match_row)
        }
        (Output::Other(value), _) => other(text, &value),
        (Output::File(_) | Output::Entries(_) | Output::Matches(_), _) => {
            text.line("The workspace answered for another tool.");
            text.reply(&Value::Null)
        }
    }
}

fn shell(mut text: Text, output: &ShellOutput) -> Reply {
    if output.timed_out {
        text.line("Killed at the time limit. Raise timeoutSeconds, or run it in the background.");
    }
    text.line(format_args!("Exit code {}", output.exit_code));
    let room = text.room().saturating_sub(SHELL_OVERHEAD_BYTES);
    let stdout_needs = fitting(output.stdout.chars(), room).cost;
    let stderr_room = fitting(output.stderr.chars(), (room / 2).max(room - stdout_needs)).cost;
    let is_whole = excerpt(&mut text, "stdout", &output.stdout, room - stderr_room)
        & excerpt(&mut text, "stderr", &output.stderr, stderr_room);
    match &output.output_path {
        _ if is_whole => &mut text,
        Some(path) => text.line(format_args!("Cut to fit. Read on in {path}")),
        None => text.line("Cut to fit. To see all of it, send the output to a file and read that."),
    };
    Reply { exit_code: Some(output.exit_code), ..text.reply(output) }
}

/// Fences `content`, or its start and its end, and says whether all of it fitted.
fn excerpt(text: &mut Text, source: &str, content: &str, room: usize) -> bool {
    if content.is_empty() {
        return true;
    }
    let mut fence = text.fence(source);
    if fitting(content.chars(), room).bytes == content.len() {
        return fence.prose(content).len() == content.len();
    }
    let head = fitting(content.chars(), room / HEAD_SHARE);
    let tail = content.len() - fitting(content.chars().rev(), room - head.cost).bytes;
    fence.prose(&content[..head.bytes]);
    fence.prose(&format!("[{} bytes left out]", tail - head.bytes));
    fence.prose(&content[tail..]);
    false
}

struct Fit {
    bytes: usize,
    /// What those bytes take once invisible characters are escaped.
    cost: usize,
}

fn fitting(characters: impl Iterator<Item = char>, room: usize) -> Fit {
    let mut fit = Fit { bytes: 0, cost: 0 };
    for character in characters {
        let cost = match character {
            ' '..='~' | '\n' | '\r' | '\t' => 1,
            other => visible(other.encode_utf8(&mut [0; 4]), usize::MAX).len(),
        };
        if fit.cost + cost > room {
            break;
        }
        fit = Fit { bytes: fit.bytes + character.len_utf8(), cost: fit.cost + cost };
    }
    fit
}

fn read_file(mut text: Text, input: &ReadFile, file: &FileText) -> Reply {
    let (offset, rest) = if let Some(offset) = file.offset {
        (offset, file.content.as_str())
    } else {
        let rest = &file.content[file.content.floor_char_boundary(input.offset())..];
        let rest = &rest[first_lines(rest, input.lines_to_skip().try_into().ok()).len()..];
        (file.content.len() - rest.len(), rest)
    };
    let size = file.size.unwrap_or(offset.saturating_add(rest.len()));
    let wanted = first_lines(rest, input.limit.filter(|&limit| limit > 0));
    let content = text.fence(format_args!("file {}", input.path)).exact(wanted);
    let end = offset.saturating_add(content.len());
    let next_cursor = (end < size).then(|| end.to_string());
    if let Some(next) = &next_cursor {
        text.line(format_args!("Cut at byte {next} of {size}. Read on with cursor \"{next}\"."));
    } else if content.is_empty() {
        text.line(format_args!("Nothing is there: the file has {size} bytes."));
    }
    text.reply(
        &json!({"content": content, "offset": offset, "size": size, "nextCursor": next_cursor}),
    )
}

fn first_lines(content: &str, count: Option<usize>) -> &str {
    let Some(count) = count else { return content };
    &content[..content.split_inclusive('\n').take(count).map(str::len).sum()]
}

fn entry_row(fence: &mut Fence<'_>, Entry { path, kind, size }: &Entry) -> bool {
    let note: &dyn Display = match (kind, size) {
        (EntryKind::Directory, _) => return fence.row(&[&format_args!("{path}/")]),
        (EntryKind::File, None) => return fence.row(&[path]),
        (EntryKind::File, Some(size)) => size,
        (EntryKind::Symlink, _) => &"symlink",
        (EntryKind::Other, _) => &"special",
    };
    fence.row(&[path, note])
}

fn match_row(fence: &mut Fence<'_>, found: &Match) -> bool {
    let mark = if found.truncated { "…" } else { "" };
    let place = format_args!("{}:{}", found.path, found.line);
    fence.row(&[&place, &format_args!("{}{mark}", found.text.trim())])
}

fn rows<T: Serialize>(
    mut text: Text,
    input: &ListFiles,
    found: &Rows<T>,
    write: fn(&mut Fence<'_>, &T) -> bool,
) -> Reply {
    let already_seen = if found.has_more.is_none() { input.skip() } else { 0 };
    let rest = found.data.get(already_seen..).unwrap_or_default();
    if rest.is_empty() {
        text.line("None found.");
        return text.reply(&json!({"data": [], "hasMore": false, "nextCursor": null}));
    }
    let mut fence = text.fence("workspace files");
    let fitted = rest.iter().take(input.rows()).take_while(|row| write(&mut fence, row)).count();
    drop(fence);
    if fitted == 0 {
        text.line("A row is longer than the size cap and was left out.");
    }
    // The cursor always moves, even past a row that fits on no page.
    let data = &rest[..fitted.max(1)];
    let has_more = data.len() < rest.len() || found.has_more == Some(true);
    let next_cursor = has_more.then(|| (input.skip() + data.len()).to_string());
    if let Some(next) = &next_cursor {
        text.line(format_args!("More: cursor \"{next}\"."));
    }
    text.reply(&json!({"data": data, "hasMore": has_more, "nextCursor": next_cursor}))
}

fn other(mut text: Text, value: &Value) -> Reply {
    let content = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let room = text.room().saturating_sub(SHELL_OVERHEAD_BYTES);
    if !excerpt(&mut text, "the environment", &content, room) {
        text.line("Cut to fit. Ask for a smaller part.");
    }
    text.reply(value)
}
