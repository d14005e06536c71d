//! The part of a job's log that says why it failed.

use std::{num::NonZeroU64, sync::LazyLock};

use novo_grants::Permission::Actions;
use novo_tools::visible;
use regex::Regex;

use crate::github::{Media, paging::Cursor, prelude::*};

const DEFAULT_LINES: usize = 150;
const LINES_AFTER_ERROR: usize = 10;
/// One line of minified output should not crowd out the rest.
const MAX_LINE_BYTES: usize = 500;
/// What the runner puts in front of each error, that of the failing step included.
const ERROR_MARK: &str = "##[error]";

/// The time in front of each line, and colours.
static DECORATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\x{feff}?[0-9-]{10}T[0-9:.]+Z |\x1b\[[0-9;]*[A-Za-z]").expect("it is a pattern")
});

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::read::<GetJobLogs, _>()]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetJobLogs {
    job_id: NonZeroU64,
    /// Lines
    limit: Option<usize>,
    cursor: Option<Cursor>,
}

impl Tool for GetJobLogs {
    const NAME: &str = "github_get_job_logs";
    const DESCRIPTION: &str = "Find out why a CI job failed: reads its log up to the last error.";
    const PERMISSIONS: Permissions = Permissions::read(Actions);
    const IS_READ_IN_PIECES: bool = true;
    const OFFER: Offer = Offer::Extended;
}

/// Where an excerpt of the failure ends. Steps that clean up can write much after it.
fn after_last_error(log: &str) -> usize {
    let Some(error) = log.rfind(ERROR_MARK) else { return log.len() };
    let following = log[error..].split_inclusive('\n').take(LINES_AFTER_ERROR + 1);
    error + following.map(str::len).sum::<usize>()
}

/// The last lines of `log` that fit, and where in `log` they start.
fn last_lines(log: &str, limit: usize, mut room: usize) -> (String, usize) {
    let (mut lines, mut start) = (Vec::new(), log.len());
    for line in log.split_inclusive('\n').rev().take(limit) {
        let plain = DECORATION.replace_all(line.trim_end(), "");
        let shown = format!("{}\n", visible(&plain, MAX_LINE_BYTES));
        let Some(left) = room.checked_sub(shown.len()) else { break };
        (room, start) = (left, start - line.len());
        lines.push(shown);
    }
    (lines.into_iter().rev().collect(), start)
}

impl ReadTool for GetJobLogs {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let request = github.route().at("actions/jobs").id(self.job_id).at("logs").get();
        let response = github.read(&request.accepting(Media::Log)).await?;
        let log = String::from_utf8_lossy(&response.body);
        let end = match self.cursor {
            Some(cursor) => log.len() - cursor.rest_of(&log)?.len(),
            None => after_last_error(&log),
        };
        let limit = self.limit.filter(|&limit| limit > 0).unwrap_or(DEFAULT_LINES);

        let mut text = github.text();
        let mut fence = text.fence("job log");
        let (content, start) = last_lines(&log[..end], limit, fence.room());
        fence.exact(&content);
        drop(fence);
        let next_cursor = (start > 0).then_some(Cursor(start));
        if let Some(cursor) = next_cursor {
            text.line(format_args!("Earlier lines: cursor \"{cursor}\"."));
        }
        if self.cursor.is_none() && end < log.len() {
            text.line(format_args!("The log goes on. Its end: cursor \"{}\".", log.len()));
        }
        Ok(text
            .reply(&json!({"jobId": self.job_id, "content": content, "nextCursor": next_cursor})))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_colours_are_left_out() {
        let log = "2027-01-02T10:00:00.1234567Z \x1b[31;1mfailed\x1b[0m\r\n";
        assert_eq!(last_lines(log, 5, 100), ("failed\n".into(), 0));
    }

    #[test]
    fn the_cap_cuts_the_earliest_lines() {
        assert_eq!(last_lines("one\ntwo\nsix\n", 5, 9), ("two\nsix\n".into(), 4));
    }
}
