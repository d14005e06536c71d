//! Notices as one message for an incoming webhook.
//!
//! Words that an agent may have chosen go only where Slack formats nothing, so they can neither
//! mention people nor pass for a link.

use novo_replies::visible;
use serde_json::{Value, json};

use crate::{EventType, Notice};

/// Each takes two of a message's 50 blocks.
const MAX_LISTED: usize = 10;
/// Escaped, a line still fits the 3,000 characters of a block.
const MAX_LINE_BYTES: usize = 500;

pub(crate) fn message(notices: &[Notice], public_url: &str) -> Value {
    let approval = |notice: &Notice, kind: EventType| {
        notice.news.details["approvalId"]
            .as_str()
            .filter(|_| notice.news.kind == kind)
            .map(str::to_owned)
    };
    let decided: Vec<_> =
        notices.iter().filter_map(|it| approval(it, EventType::ApprovalDecided)).collect();
    let mut notices: Vec<_> = notices.iter().collect();
    notices.retain(|it| {
        approval(it, EventType::ApprovalRequested).is_none_or(|id| !decided.contains(&id))
    });
    // What still needs someone comes first.
    notices.sort_by_key(|notice| match notice.news.kind {
        EventType::ApprovalRequested => 0,
        EventType::ApprovalDecided => 2,
        _ => 1,
    });
    let (listed, others) = notices.split_at(notices.len().min(MAX_LISTED));
    let (mut lines, mut blocks) = (Vec::new(), Vec::new());
    for notice in listed {
        let (line, url) = (line(notice), notice.url(public_url));
        let text = json!({"type": "plain_text", "text": line, "emoji": false});
        blocks.extend([json!({"type": "section", "text": text}), link(&url, "Open in Novo")]);
        lines.push(format!("{line} {}", escaped(&url)));
    }
    if !others.is_empty() {
        let (more, url) = (format!("And {} more", others.len()), format!("{public_url}/console"));
        blocks.push(link(&url, &more));
        lines.push(more);
    }
    // Beside blocks, `text` is what a notification shows.
    json!({
        "text": lines.join("\n"),
        "blocks": blocks,
        "mrkdwn": false,
        "unfurl_links": false,
        "unfurl_media": false,
    })
}

fn line(Notice { news, .. }: &Notice) -> String {
    let detail = |name: &str| news.details[name].as_str();
    let lead = match news.kind {
        EventType::ApprovalRequested => "Approval needed",
        EventType::ApprovalDecided if detail("status") == Some("approved") => "Approved",
        EventType::ApprovalDecided => "Denied",
        EventType::ActionUnknown => "Outcome unknown",
        EventType::ConnectionBroken => "Connection broken",
        EventType::Test => "Test",
    };
    let agent = detail("agentName").map(|name| format!(" for {name}")).unwrap_or_default();
    let asker = detail("personName").map(|name| format!(", asked by {name}")).unwrap_or_default();
    let decider = detail("decidedByName").map(|name| format!(" by {name}")).unwrap_or_default();
    let warning = detail("warning").map(|warning| format!(". {warning}")).unwrap_or_default();
    escaped(&visible(
        &format!("{lead}{decider}{agent}{asker}: {}{warning}", news.summary),
        MAX_LINE_BYTES,
    ))
}

fn link(url: &str, label: &str) -> Value {
    let text = format!("<{}|{label}>", escaped(url));
    json!({"type": "context", "elements": [{"type": "mrkdwn", "text": text, "verbatim": true}]})
}

/// The three characters that Slack reads as markup wherever they are.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::News;

    fn notice(summary: &str) -> Notice {
        let news = News {
            kind: EventType::ApprovalRequested,
            summary: summary.into(),
            page: "/page".into(),
            details: json!({}),
            thread: None,
        };
        Notice { id: novo_signing::system_ambient().new_id(), news }
    }

    #[test]
    fn a_summary_mentions_nobody_and_starts_no_line_of_its_own() {
        let sent = message(&[notice("<!channel> <http://a|b> &\nApproved: x")], "http://novo");
        let line = r"Approval needed: &lt;!channel&gt; &lt;http://a|b&gt; &amp;\nApproved: x";
        assert_eq!(sent["text"], format!("{line} http://novo/page"));
        assert_eq!(
            sent["blocks"][0]["text"],
            json!({"type": "plain_text", "text": line, "emoji": false})
        );
    }

    #[test]
    fn requests_that_are_decided_already_do_not_hide_an_open_one() {
        let about = |id: usize, kind| {
            let mut notice = notice(&format!("call {id}"));
            notice.news.kind = kind;
            notice.news.details = json!({"approvalId": id.to_string(), "status": "approved"});
            notice
        };
        let kinds = [EventType::ApprovalRequested, EventType::ApprovalDecided];
        let mut notices: Vec<_> =
            (0..10).flat_map(|id| kinds.map(|kind| about(id, kind))).collect();
        notices.push(about(10, EventType::ApprovalRequested));
        let sent = message(&notices, "http://novo");
        let text = sent["text"].as_str().unwrap();
        assert!(text.starts_with("Approval needed: call 10 "), "{text}");
        assert_eq!(text.matches("Approval needed").count(), 1);
    }

    #[test]
    fn any_burst_stays_within_slacks_limits() {
        let sent = message(&vec![notice(&"&".repeat(5000)); 200], "http://novo");
        let blocks = sent["blocks"].as_array().unwrap();
        assert!(blocks.len() <= 50 && blocks[0]["text"]["text"].as_str().unwrap().len() <= 3000);
        assert!(sent["text"].as_str().unwrap().ends_with("And 190 more"));
    }
}
