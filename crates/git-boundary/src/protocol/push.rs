//! What stands before the pack in a request to `git-receive-pack`, and the report on it.

use std::collections::HashSet;

use novo_replies::visible;

use super::packets::{
    FLUSH, MAX_TEXT_BYTES, Malformed, NO_OBJECT, Packet, line, next, object_id, packet, word,
};
use crate::CommitSha;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PushRequest {
    /// No two name the same ref.
    pub commands: Vec<Command>,
    /// Whether a section of options follows the commands.
    pub has_options: bool,
    /// Whether the client takes remarks.
    pub has_side_band: bool,
    wants_report: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Command {
    /// In full, and not yet checked as the name of a ref.
    pub name: String,
    /// Where the client saw the ref, if it was there.
    pub old: Option<CommitSha>,
    /// None deletes it.
    pub new: Option<CommitSha>,
}

impl PushRequest {
    /// Reads the packets before the first flush.
    pub fn read(mut section: &[u8]) -> Result<Self, Malformed> {
        let (mut request, mut names) = (Self::default(), HashSet::new());
        while let Some(Packet::Line(line)) = next(&mut section)? {
            // The mirror has the history that a shallow clone lacks.
            if line.starts_with("shallow ") {
                continue;
            }
            let (command, capabilities) = line.split_once('\0').unwrap_or((line, ""));
            let asks = |name| capabilities.split(' ').any(|asked| asked == name);
            request.has_options |= asks("push-options");
            request.has_side_band |= asks("side-band-64k");
            request.wants_report |= asks("report-status");
            let [old, new, name] = command.splitn(3, ' ').collect::<Vec<_>>()[..] else {
                return Err(Malformed("a command is not two object ids and a ref"));
            };
            if !names.insert(name) {
                return Err(Malformed("two commands name the same ref"));
            }
            let id = |text: &str| (text != NO_OBJECT).then(|| object_id(text)).transpose();
            let name = word(name)?.to_owned();
            request.commands.push(Command { name, old: id(old)?, new: id(new)? });
        }
        Ok(request)
    }

    /// Reads the values of `git push --push-option`.
    pub fn read_options(mut section: &[u8]) -> Result<Vec<String>, Malformed> {
        let mut options = Vec::new();
        while let Some(Packet::Line(option)) = next(&mut section)? {
            options.push(option.to_owned());
        }
        Ok(options)
    }

    /// The end of the answer. `refusals` has one entry for each command, with its reason if any.
    pub fn report(&self, refusals: &[Option<String>]) -> String {
        let results = self.commands.iter().zip(refusals).map(|(Command { name, .. }, refusal)| {
            refusal.as_ref().map_or_else(
                || line(format_args!("ok {name}")),
                |reason| line(format_args!("ng {name} {}", visible(reason, MAX_TEXT_BYTES))),
            )
        });
        let report = [line("unpack ok")].into_iter().chain(results).chain([FLUSH.to_owned()]);
        let report = report.filter(|_| self.wants_report);
        if self.has_side_band {
            report.map(|part| packet(&format!("\x01{part}"))).collect::<String>() + FLUSH
        } else {
            report.collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(lines: &[String]) -> Result<PushRequest, Malformed> {
        PushRequest::read(lines.iter().map(line).collect::<String>().as_bytes())
    }

    #[test]
    fn a_shallow_clones_commands_are_read_with_what_the_client_can_do() {
        let id = "a".repeat(40);
        let request = read(&[
            format!("shallow {id}"),
            format!("{NO_OBJECT} {id} refs/heads/new\0 report-status push-options"),
            format!("{id} {NO_OBJECT} refs/heads/old"),
        ])
        .unwrap();
        let sides = request.commands.iter().map(|each| (each.old.is_some(), each.new.is_some()));
        assert_eq!(sides.collect::<Vec<_>>(), [(false, true), (true, false)]);
        assert!(request.has_options && !request.has_side_band);
        assert_eq!(
            request.report(&[None, Some("no\nok".into())]),
            "000eunpack ok\n0016ok refs/heads/new\n001dng refs/heads/old no\\nok\n0000"
        );
    }

    #[test]
    fn a_ref_named_twice_or_with_a_line_break_and_a_certificate_are_refused() {
        let command = |name: &str| format!("{NO_OBJECT} {} {name}", "a".repeat(40));
        for lines in [
            vec![command("refs/heads/a"), command("refs/heads/a")],
            vec![command("refs/heads/a\nok refs/heads/b")],
            vec!["push-cert\0 report-status".to_owned()],
        ] {
            assert!(read(&lines).is_err(), "{lines:?}");
        }
    }
}
