//! Works out the writes that make an organization as a file says.

use std::collections::{HashMap, HashSet};

use novo_adapters::AdapterError;
use novo_configuration::{Contents, Directory, Entry, Problem, Problems, Variables, differences};
use novo_primitives::{InvalidField, SecretString};
use serde_json::{Value, json};

use super::{
    ConfigurationError,
    inventory::{Inventory, Stored},
    people::{is_shut_out, login_in},
    section::{Declaration, SECTIONS, Section, Wanted},
    warnings,
};
use crate::{
    Administration, AppliedConfiguration, AuditEntry, ConfigurationAction, ConfigurationChange,
    ConfigurationWrite, GatewayError, administration::agents::describe,
    identity::people::GithubAccounts,
};

#[derive(Default)]
pub(super) struct Plan {
    pub(super) writes: Vec<ConfigurationWrite>,
    pub(super) audit: Vec<AuditEntry>,
    pub(super) report: AppliedConfiguration,
}

struct Planner<'a> {
    admin: Administration<'a>,
    inventory: &'a Inventory,
    contents: &'a Contents,
    /// The names as they will be.
    directory: Directory,
    variables: Variables<'a>,
    accounts: GithubAccounts,
    sound_rules: HashSet<String>,
    problems: Problems,
    plan: Plan,
}

/// An entry of the file, and the resource that it is about.
struct Target<'a> {
    section: &'static Section,
    entry: &'a Entry,
    id: String,
    before: Option<&'a Stored>,
}

impl Plan {
    pub(super) async fn new<'a>(
        admin: Administration<'a>,
        inventory: &'a Inventory,
        contents: &'a Contents,
        variables: &'a HashMap<String, SecretString>,
        prune: bool,
    ) -> Result<Self, ConfigurationError> {
        let mut planner = Planner {
            admin,
            inventory,
            contents,
            directory: inventory.directory.clone(),
            variables: Variables::new(variables),
            accounts: GithubAccounts::default(),
            sound_rules: HashSet::new(),
            problems: contents.problems.clone(),
            plan: Self::default(),
        };
        let targets = planner.targets();
        let listed: HashSet<_> = targets.iter().map(|target| target.id.as_str()).collect();
        let (mut pruned, mut kept): (Vec<_>, Vec<_>) = (inventory.resources.iter())
            .filter(|each| !listed.contains(each.id.as_str()))
            .partition(|each| {
                each.is_stated
                    && each.name().is_some()
                    && !is_shut_out(each)
                    && contents.sections.contains_key(each.kind.section)
            });
        if !prune {
            planner.plan.report.unlisted = pruned.len().try_into().unwrap_or(u32::MAX);
            kept.append(&mut pruned);
        }
        for resource in &pruned {
            planner.directory.withdraw(&resource.id);
        }
        planner.check_counts(&targets, &kept);
        let added = targets.iter().filter(|target| target.before.is_none());
        let logins: Vec<_> = added.filter_map(|target| login_in(target.entry)).collect();
        planner.accounts = admin.gateway.identity().github_accounts(&admin.admin, &logins).await?;
        for target in &targets {
            planner.state(target).await?;
            tokio::task::yield_now().await;
        }
        // Each is deleted before those that it uses.
        for resource in pruned.into_iter().rev() {
            planner.delete(resource, &kept);
        }
        planner.problems.check()?;
        let report = &mut planner.plan.report;
        report.warnings.extend(warnings::of_renames(&report.changes));
        let unused = planner.variables.unused().into_iter();
        report
            .warnings
            .extend(unused.map(|it| format!("{it} is set, but nothing in the file takes it")));
        Ok(planner.plan)
    }
}

impl<'a> Planner<'a> {
    /// Finds each entry's resource by its name, or gives it a new id.
    fn targets(&mut self) -> Vec<Target<'a>> {
        let (inventory, contents, mut targets) = (self.inventory, self.contents, Vec::new());
        let by_id: HashMap<_, _> =
            inventory.resources.iter().map(|it| (it.id.as_str(), it)).collect();
        for section in SECTIONS.iter() {
            let kind = &section.kind;
            for entry in contents.entries.iter().filter(|it| it.kind.section == kind.section) {
                let found = inventory.directory.find(kind.id_prefix, &entry.name);
                let Some(found) = self.problems.note(found.map_err(|why| entry.problem(why)))
                else {
                    continue;
                };
                let before = found.and_then(|id| by_id.get(id).copied());
                let id = if let Some(before) = before {
                    before.id.clone()
                } else {
                    self.check_lookalike(entry);
                    let id = section.keeper.new_id(self.admin.gateway.ambient());
                    self.directory.add(&id, &entry.name);
                    id
                };
                targets.push(Target { section, entry, id, before });
            }
        }
        targets
    }

    /// A slip that cannot be seen must not create a twin, or have the original pruned.
    fn check_lookalike(&mut self, new: &Entry) {
        let Some(other) = self.inventory.directory.lookalike(new.kind.id_prefix, &new.name) else {
            return;
        };
        let is_other = |each: &Entry| each.kind.section == new.kind.section && each.name == other;
        if !self.contents.entries.iter().any(is_other) {
            self.problems.add(new.problem(format_args!(
                "the gateway has “{other}”, which differs only in case or spaces. Use that name, \
                 or rename it there first"
            )));
        }
    }

    fn check_counts(&mut self, targets: &[Target<'_>], kept: &[&Stored]) {
        for Section { kind, most, .. } in SECTIONS.iter() {
            let kinds = targets.iter().map(|it| it.entry.kind).chain(kept.iter().map(|it| it.kind));
            let count = kinds.filter(|each| each.section == kind.section).count();
            if let Some(&line) = self.contents.sections.get(kind.section).filter(|_| count > *most)
            {
                let section = kind.section;
                let message = format!("`{section}`: that makes {count}, and the most is {most}");
                self.problems.add(Problem::new(line, message));
            }
        }
    }

    /// Fails only for a cause that is not the file's.
    async fn state(&mut self, target: &Target<'a>) -> Result<(), GatewayError> {
        let &Target { section, entry, before, .. } = target;
        let read = self.read(entry, before);
        let Some((fields, normal)) = self.problems.note(read) else { return Ok(()) };
        let has_secrets = section.kind.secret_fields().any(|field| fields.get(field).is_some());
        let declared = if !has_secrets && before.is_some_and(|before| before.fields == normal) {
            Ok(None)
        } else {
            let (inventory, directory) = (self.inventory, &self.directory);
            let wanted = Wanted {
                id: &target.id,
                is_new: before.is_none(),
                accounts: &self.accounts,
                fields,
                inventory,
                directory,
                sound_rules: &mut self.sound_rules,
            };
            section.keeper.declare(self.admin, wanted).await
        };
        match declared {
            Ok(None) => self.plan.report.unchanged += 1,
            Ok(Some(declaration)) => self.write(target, &normal, declaration),
            Err(error) => self.problems.add(problem_of(entry, error)?),
        }
        Ok(())
    }

    /// An entry's fields as the API takes them, and their normal form.
    fn read(&mut self, entry: &Entry, before: Option<&Stored>) -> Result<(Value, Value), Problem> {
        let mut fields = self.directory.with_ids(entry)?;
        // An admin who stops something in a hurry must not be undone by the next unrelated merge.
        if fields["enabled"].is_null() && before.is_some_and(|it| it.fields["enabled"] == false) {
            fields["enabled"] = false.into();
            let text = "it stays disabled. Write `enabled: true` to enable it, or `enabled: false`";
            self.plan.report.warnings.push(warnings::about(entry.kind.section, &entry.name, text));
        }
        let normal = entry.kind.normalize(fields.clone()).map_err(|fault| entry.fault(fault))?;
        for (field, secret) in self.variables.secrets_of(entry)? {
            fields[field] = secret;
        }
        Ok((fields, normal))
    }

    fn write(&mut self, target: &Target<'a>, normal: &Value, declaration: Declaration) {
        let Declaration { write, secrets, generates_secret } = declaration;
        let kind = target.entry.kind;
        let (action, before, after) = match target.before {
            Some(before) => (ConfigurationAction::Update, before.fields.clone(), normal.clone()),
            None => (ConfigurationAction::Create, json!({}), kind.shorten(normal.clone())),
        };
        let [before, after] = [before, after].map(|it| self.directory.for_display(kind, it));
        let change = ConfigurationChange {
            action,
            section: kind.section,
            name: target.entry.name.clone(),
            id: Some(target.id.clone()),
            fields: differences(&before, &after),
            secrets,
            generates_secret,
        };
        self.plan.report.warnings.extend(warnings::of_change(&change, normal, self.inventory));
        self.add(target.section, &target.id, write, change);
    }

    fn delete(&mut self, resource: &Stored, kept: &[&Stored]) {
        let (kind, name) = (resource.kind, resource.name().unwrap_or_default().to_owned());
        if let Some(user) = kept.iter().find(|each| each.uses.contains(&resource.id)) {
            let message = format!(
                "the {} “{name}” cannot be deleted, because the {} “{}” uses it. List it here",
                kind.noun,
                user.kind.noun,
                user.name().unwrap_or(&user.id),
            );
            let line = self.contents.sections.get(kind.section).copied().unwrap_or_default();
            self.problems.add(Problem::new(line, message));
        }
        self.plan.report.warnings.extend(warnings::of_deletion(resource, kept));
        if let Some(section) = SECTIONS.iter().find(|each| each.kind.section == kind.section) {
            let change = ConfigurationChange {
                action: ConfigurationAction::Delete,
                section: kind.section,
                name,
                id: Some(resource.id.clone()),
                fields: Vec::new(),
                secrets: Vec::new(),
                generates_secret: false,
            };
            self.add(section, &resource.id, section.keeper.deletion(&resource.id), change);
        }
    }

    fn add(
        &mut self,
        section: &Section,
        id: &str,
        write: ConfigurationWrite,
        change: ConfigurationChange,
    ) {
        let name = format!("{}.{}", section.object, change.action);
        let entry = self.admin.gateway.change_entry(&self.admin.admin, &name);
        self.plan.audit.push(match &write {
            ConfigurationWrite::Agent(agent) => describe(agent, entry),
            _ => entry.of_resource(id),
        });
        self.plan.writes.push(write);
        self.plan.report.changes.push(change);
    }
}

/// Places what the API would answer in the file. A failure of the database has no place there.
fn problem_of(entry: &Entry, error: GatewayError) -> Result<Problem, GatewayError> {
    match error {
        GatewayError::Invalid(fault) | GatewayError::Adapter(AdapterError::Invalid(fault)) => {
            Ok(entry.fault(with_variable(entry, fault)))
        }
        GatewayError::BeyondConnection(ref beyond) => Ok(entry.problem_at_item(
            "capabilities.github.repositories",
            beyond[0].as_str(),
            &error,
        )),
        GatewayError::Store(_) | GatewayError::Adapter(AdapterError::Store(_)) => Err(error),
        other => Ok(entry.problem(other)),
    }
}

/// A secret is not in the file, so its fault says where it comes from.
fn with_variable(entry: &Entry, mut fault: InvalidField) -> InvalidField {
    if let Some(variable) = entry.variable_of(&fault.field) {
        fault.message = format!("{}. It comes from the variable {variable}", fault.message);
    }
    fault
}
