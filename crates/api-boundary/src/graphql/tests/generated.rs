//! Throws generated queries at the confinement, and answers them as a GitHub in which any
//! repository, issue or pull request below the roots may be an outsider's.

use fastrand::Rng;
use serde_json::Map;

use super::*;
use crate::graphql::schema::{FieldDefinition, Input, Kind, Type};

const CASES: usize = 1500;
const OUTSIDE: &str = "outside";
/// Keys that the gateway uses for its own proofs, and one that it never does.
const ALIASES: [&str; 7] =
    ["within", "databaseId", "repository", "id", "number", "__typename", "chosen"];
const UNLISTED: [&str; 4] = ["forks", "repositories", "timelineItems", "object"];

struct Generator {
    random: Rng,
    fragments: Vec<String>,
}

impl Generator {
    fn document(&mut self) -> String {
        let query = self.selection(Type::query(), 0);
        query + &std::mem::take(&mut self.fragments).concat()
    }

    fn selection(&mut self, on: &'static Type, depth: usize) -> String {
        let items: Vec<_> = (0..self.random.usize(1..4)).map(|_| self.item(on, depth)).collect();
        format!("{{{}}}", items.join(" "))
    }

    fn item(&mut self, on: &'static Type, depth: usize) -> String {
        if depth < 8
            && (on.fields.is_empty() || self.random.u8(..8) < if on.is_abstract() { 6 } else { 1 })
        {
            let object = self.random.choice(on.objects().collect::<Vec<_>>()).unwrap();
            let fragment =
                format!("on {}{}", object.github_name, self.selection(object, depth + 1));
            if self.random.bool() {
                return format!("...{fragment}");
            }
            self.fragments.push(format!("fragment f{} {fragment}", self.fragments.len()));
            return format!("...f{}", self.fragments.len() - 1);
        }
        if self.random.u8(..100) == 0 {
            return format!("{}{{id}}", self.random.choice(UNLISTED).unwrap());
        }
        // Most fields are scalars, so those that lead on are given more weight.
        let leads_on = depth < 8 && self.random.bool();
        let fields = on
            .fields
            .iter()
            .filter(|field| field.target().is_some() == leads_on || *on == *Type::query());
        let Some(field) = self.random.choice(fields.collect::<Vec<_>>()) else {
            return "__typename".into();
        };
        let alias = ALIASES.get(self.random.usize(..30)).map(|alias| format!("{alias}:"));
        let below = field.target().map(|target| self.selection(target, depth + 1));
        format!(
            "{}{}{}{}",
            alias.unwrap_or_default(),
            field.name,
            self.arguments(field),
            below.unwrap_or_default()
        )
    }

    fn arguments(&mut self, field: &FieldDefinition) -> String {
        let needed =
            field.arguments.iter().filter(|input| input.is_required || input.name == "first");
        let given: Vec<_> =
            needed.map(|input| format!("{}:{}", input.name, self.value(input))).collect();
        if given.is_empty() { String::new() } else { format!("({})", given.join(",")) }
    }

    fn value(&mut self, input: &Input) -> String {
        let is_granted = self.random.u8(..10) > 0;
        match (input.name.as_str(), Type::named(&input.type_name).map(|named| &named.kind)) {
            (_, Some(Kind::Enum(choices))) => choices[0].clone(),
            _ if input.type_name == "Int" => "2".into(),
            ("owner", _) => json!(if is_granted { "acme" } else { OUTSIDE }).to_string(),
            ("id", _) => json!(if is_granted { "PR_1" } else { "PR_9" }).to_string(),
            ("query", _) => {
                json!(if is_granted { "a repo:acme/app" } else { "a repo:outside/app" }).to_string()
            }
            _ => json!("app").to_string(),
        }
    }
}

struct Github {
    random: Rng,
}

impl Github {
    fn answer(
        &mut self,
        field: &Field,
        definition: &FieldDefinition,
        on: &Type,
        is_outside: bool,
    ) -> Value {
        let Some(target) = definition.target() else {
            return match field.name.as_str() {
                "databaseId" | "number" => json!(if is_outside { 9 } else { 1 }),
                _ => json!(if is_outside { OUTSIDE } else { "inside" }),
            };
        };
        let mut object = || {
            let object = self.random.choice(target.objects().collect::<Vec<_>>()).unwrap();
            let can_be_elsewhere =
                ["Repository", "Issue", "PullRequest"].contains(&&*object.github_name);
            let is_outside = match field.name.as_str() {
                // An item lies where its repository does, and a fork's name is meant to be shown.
                "repository" | "headRepository" => is_outside,
                _ => is_outside || (can_be_elsewhere && self.random.u8(..3) == 0),
            };
            let mut answered = Map::new();
            self.fill(&mut answered, &field.selection, object, is_outside);
            Value::from(answered)
        };
        let is_list = on.name.ends_with("Connection") && ["nodes", "edges"].contains(&&*field.name);
        if is_list { json!([object(), object()]) } else { object() }
    }

    fn fill(
        &mut self,
        answered: &mut Map<String, Value>,
        selection: &[Selected],
        on: &'static Type,
        is_outside: bool,
    ) {
        for selected in selection {
            match selected {
                Selected::Fragment { on: Some(condition), .. } if *condition != on.github_name => {}
                Selected::Fragment { selection, .. } => {
                    self.fill(answered, selection, on, is_outside);
                }
                Selected::Field(field) if field.name == "__typename" => {
                    answered.insert(field.key.clone(), on.github_name.as_str().into());
                }
                Selected::Field(field) => {
                    let for_a_sighting = || {
                        Type::named("PullRequest")?
                            .field(&field.name)
                            .filter(|found| found.name == "headRefOid")
                    };
                    let definition = on
                        .field(&field.name)
                        .or_else(for_a_sighting)
                        .expect("only listed fields are sent");
                    assert!(!definition.is_empty && definition.tool.as_deref() != Some(BLOCKED));
                    answered
                        .insert(field.key.clone(), self.answer(field, definition, on, is_outside));
                }
            }
        }
    }
}

const BLOCKED: &str = "github_list_issue_comments";

#[test]
fn no_generated_query_brings_back_anything_from_outside_the_grant() {
    let agent = Agent::without(&[BLOCKED]);
    let mut generator = Generator { random: Rng::with_seed(1), fragments: Vec::new() };
    let mut github = Github { random: Rng::with_seed(2) };
    let (mut refused, mut filtered) = (0, 0);
    for _ in 0..CASES {
        let query = generator.document();
        let Ok(confined) = confine_for(&agent, &query) else {
            refused += 1;
            continue;
        };
        let sent = confined.document();
        for word in UNLISTED.into_iter().chain([OUTSIDE, "PR_9", "chosen", "fragment"]) {
            assert!(!sent.contains(word), "{query}\nwas sent as {sent}");
        }
        let Operation::Query(selection) = parse(sent, &Value::Null).unwrap() else {
            panic!("{sent}")
        };
        let mut data = Map::new();
        github.fill(&mut data, &selection, Type::query(), false);
        let reply = json!({"data": data});
        let shaped = confined.shape(&response(&reply), &agent).unwrap();
        let shown = shaped.body["data"].to_string();
        assert!(!shown.contains(OUTSIDE) && !shown.contains(":9"), "{query}\nshowed {shown}");
        assert!(shaped.sightings.iter().all(|seen| seen.node.repository == RepositoryId(1)));
        filtered += usize::from(reply.to_string().contains(OUTSIDE) && shown.contains("inside"));
    }
    assert!(
        refused > CASES / 10 && filtered > CASES / 30,
        "{refused} refused, {filtered} filtered"
    );
}
