//! What is measured, in each contender's own words.

use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operation {
    Issue,
    Issues,
    Pulls,
    File,
    Comment,
}

impl Operation {
    pub(crate) const READS: [Self; 4] = [Self::Issue, Self::Issues, Self::Pulls, Self::File];

    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Issue => "Get an issue",
            Self::Issues => "List 30 issues",
            Self::Pulls => "List 30 pull requests",
            Self::File => "Get a file",
            Self::Comment => "Comment",
        }
    }

    /// Words from the example that a true answer holds.
    pub(crate) fn proof(self) -> &'static str {
        match self {
            Self::Issue | Self::Issues => "Found a bug",
            Self::Pulls => "Amazing new feature",
            Self::File => "Apache License",
            Self::Comment => "issuecomment-1",
        }
    }

    /// The tool in Novo, the reference server and Vercel's library.
    fn tools(self) -> [&'static str; 3] {
        match self {
            Self::Issue => ["github_get_issue", "get_issue", "getIssue"],
            Self::Issues => ["github_list_issues", "list_issues", "listIssues"],
            Self::Pulls => ["github_list_pull_requests", "list_pull_requests", "listPullRequests"],
            Self::File => ["github_get_file_content", "get_file_contents", "getFileContent"],
            Self::Comment => ["github_comment_issue", "add_issue_comment", "addIssueComment"],
        }
    }

    /// The `turn`th call. No two turns read the same issue or write the same comment.
    pub(crate) fn call(self, dialect: Dialect, turn: u64) -> Value {
        let (mut input, number) = match dialect {
            Dialect::Novo => (json!({"repository": "acme/app"}), "number"),
            Dialect::Reference => (json!({"owner": "acme", "repo": "app"}), "issue_number"),
            Dialect::Vercel => (json!({"owner": "acme", "repo": "app"}), "issueNumber"),
        };
        match self {
            Self::Issue => input[number] = json!(turn),
            Self::File => input["path"] = json!("README.md"),
            Self::Comment => {
                (input[number], input["body"]) =
                    (json!(1), json!(format!("Comment number {turn}.")));
            }
            Self::Issues | Self::Pulls => {}
        }
        json!({"name": self.tools()[dialect as usize], "arguments": input})
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Dialect {
    Novo,
    Reference,
    Vercel,
}
