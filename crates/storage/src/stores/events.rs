//! A run's events. Those that arrive together are compressed together, in a block, so a call's
//! start and answer are usually one row. A write's output stays in the journal alone.

use std::{borrow::Cow, collections::BTreeMap, ops::Range};

use diesel::prelude::*;
use novo_primitives::{ActionId, OrganizationId, Page, PageRequest, RunId};
use novo_runtime::{Event, EventFilter, NewEvent};
use novo_signing::Digest;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{
    db::{Db, Fault, bytes_of, insert_all, sql, time},
    packing::{pack_json, unpack_json},
    schema::{event_blocks as blocks, runs},
    short_keys::key,
    statements::update,
};

/// To read one event is to unpack its block, so a block ends once it has this much.
const FULL_BLOCK_BYTES: usize = 128 * 1024;
const FULL_BLOCK_EVENTS: i64 = 128;
/// How many blocks a search looks over at a time, and how much of them it loads.
const HEADS_AT_ONCE: usize = 200;
const PACKED_BYTES_AT_ONCE: i64 = 1024 * 1024;
const MARK_BYTES: usize = 4;
const LINE_BYTES_BESIDE_FIELDS: usize = 256;

/// An event inside a block, which is a line of JSON for each.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredEvent<'a> {
    #[serde(borrow)]
    pub(crate) kind: Cow<'a, str>,
    pub(crate) at: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) answers: Option<Cow<'a, str>>,
    /// The action whose output belongs in the fields, and the bytes of that output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) journalled: Option<(ActionId, usize)>,
    #[serde(borrow)]
    pub(crate) fields: &'a RawValue,
}

#[derive(Insertable)]
#[diesel(table_name = blocks, treat_none_as_default_value = false)]
pub(crate) struct Block {
    organization: i64,
    run_id: Vec<u8>,
    last_id: i64,
    event_count: i64,
    answers: Vec<u8>,
    events: Vec<u8>,
}

/// What can be told of a block without loading it.
#[derive(Queryable)]
struct Head {
    last_id: i64,
    event_count: i64,
    answers: Vec<u8>,
    packed_bytes: i64,
}

/// Enough of a call's id to pass over the blocks that do not answer it.
fn mark_of(call: &str) -> [u8; MARK_BYTES] {
    *Digest::of(call).as_bytes().first_chunk().expect("a digest has 32 bytes")
}

/// Adds one run's `events`, which are numbered from `first_id` on, to `blocks`.
pub(crate) fn pack_events(
    blocks: &mut Vec<Block>,
    organization: i64,
    run: RunId,
    first_id: i64,
    events: &[StoredEvent<'_>],
) -> Result<(), Fault> {
    let (mut lines, mut answers, mut event_count) = (Vec::new(), Vec::new(), 0);
    for (place, event) in events.iter().enumerate() {
        lines.reserve(event.fields.get().len() + LINE_BYTES_BESIDE_FIELDS);
        serde_json::to_writer(&mut lines, event)?;
        lines.push(b'\n');
        answers.extend(event.answers.as_deref().map(mark_of).into_iter().flatten());
        event_count += 1;
        let is_full = lines.len() >= FULL_BLOCK_BYTES || event_count == FULL_BLOCK_EVENTS;
        if is_full || place + 1 == events.len() {
            blocks.push(Block {
                organization,
                run_id: key(run),
                last_id: first_id + i64::try_from(place)?,
                event_count: std::mem::take(&mut event_count),
                answers: std::mem::take(&mut answers),
                events: pack_json(&lines)?.data,
            });
            lines.clear();
        }
    }
    Ok(())
}

/// One request for events, as it goes through a run's blocks.
struct Search<'a> {
    run: RunId,
    filter: &'a EventFilter,
    page: PageRequest<u32>,
    wanted: usize,
    is_newest_first: bool,
    /// The `last_id`s of the blocks that are still to be looked at.
    unread: Range<i64>,
    found: Vec<(Event, Option<ActionId>)>,
    bytes: usize,
    /// Whether an event was left out for its size.
    is_cut: bool,
}

impl<'a> Search<'a> {
    fn new(run: RunId, filter: &'a EventFilter, page: PageRequest<u32>) -> Result<Self, Fault> {
        let (wanted, is_newest_first) = match filter {
            EventFilter::All | EventFilter::Answers => (page.rows_to_fetch().try_into()?, false),
            EventFilter::LatestAnswerTo(_) => (1, true),
            EventFilter::LatestInputs(count) => (usize::from(*count), true),
        };
        Ok(Self {
            run,
            filter,
            page,
            wanted,
            is_newest_first,
            unread: i64::from(page.cursor.unwrap_or(0)) + 1..i64::MAX,
            found: Vec::new(),
            bytes: 0,
            is_cut: false,
        })
    }

    fn is_done(&self) -> bool {
        self.is_cut || self.found.len() >= self.wanted
    }

    fn heads_at_once(&self) -> usize {
        if matches!(self.filter, EventFilter::All) { self.wanted } else { HEADS_AT_ONCE }
    }

    /// Takes the next blocks that are worth loading from `heads`.
    fn choose(&mut self, heads: &mut impl Iterator<Item = Head>) -> Vec<i64> {
        let mark = match self.filter {
            EventFilter::LatestAnswerTo(call) => Some(mark_of(call.as_str())),
            _ => None,
        };
        let (mut chosen, mut packed_bytes) = (Vec::new(), 0);
        let mut missing = i64::try_from(self.wanted - self.found.len()).unwrap_or(i64::MAX);
        for head in heads {
            if self.is_newest_first {
                self.unread.end = head.last_id;
            } else {
                self.unread.start = head.last_id + 1;
            }
            if mark.is_none_or(|mark| head.answers.as_chunks::<MARK_BYTES>().0.contains(&mark)) {
                chosen.push(head.last_id);
                missing -= head.event_count;
                packed_bytes += head.packed_bytes;
            }
            if missing <= 0 || packed_bytes >= PACKED_BYTES_AT_ONCE {
                break;
            }
        }
        chosen
    }

    fn wants(&self, id: i64, event: &StoredEvent<'_>) -> bool {
        id > i64::from(self.page.cursor.unwrap_or(0))
            && match self.filter {
                EventFilter::All => true,
                EventFilter::Answers => event.answers.is_some(),
                EventFilter::LatestAnswerTo(call) => {
                    event.answers.as_deref() == Some(call.as_str())
                }
                EventFilter::LatestInputs(_) => event.kind == Event::INPUT,
            }
    }

    fn read(&mut self, last_id: i64, block: &[u8]) -> Result<(), Fault> {
        let lines = unpack_json(block)?;
        let events = serde_json::Deserializer::from_slice(&lines).into_iter::<StoredEvent<'_>>();
        let events = events.collect::<Result<Vec<_>, _>>()?;
        let ids = last_id + 1 - i64::try_from(events.len())?..=last_id;
        let mut events: Vec<_> =
            ids.zip(events).filter(|(id, event)| self.wants(*id, event)).collect();
        if self.is_newest_first {
            events.reverse();
        }
        for (id, StoredEvent { kind, at, journalled, fields, .. }) in events {
            let (action, output_bytes) = journalled.unzip();
            self.bytes += fields.get().len() + output_bytes.unwrap_or(0);
            self.is_cut = !self.found.is_empty() && !self.page.holds(self.bytes.try_into()?);
            if self.is_done() {
                break;
            }
            let event = Event {
                id: id.try_into()?,
                kind: kind.into_owned(),
                run_id: self.run,
                fields: novo_primitives::parse_exact(fields)?,
                created_at: time(at),
            };
            self.found.push((event, action));
        }
        Ok(())
    }
}

impl Db<'_> {
    pub(super) fn append_events(&mut self, events: &[NewEvent]) -> Result<(), Fault> {
        // Sorted, so that nodes lock the runs in one order.
        let mut by_run = BTreeMap::<_, Vec<_>>::new();
        for event in events {
            by_run.entry((event.organization, event.run)).or_default().push(event);
        }
        let mut blocks = Vec::with_capacity(by_run.len());
        for ((organization, run), new) in by_run {
            let Some(first_id) = self.take_event_ids(organization, run, &new)? else { continue };
            let stored = new.into_iter().map(|event| StoredEvent {
                kind: event.kind.into(),
                at: event.at.unix_micros(),
                answers: event.answers.as_ref().map(|call| call.as_str().into()),
                journalled: event.journalled.map(|output| (output.action, output.bytes)),
                fields: &event.fields,
            });
            let stored: Vec<_> = stored.collect();
            pack_events(&mut blocks, self.number_of(organization)?, run, first_id, &stored)?;
        }
        self.insert_event_blocks(&blocks)
    }

    pub(crate) fn insert_event_blocks(&mut self, new: &[Block]) -> Result<(), Fault> {
        Ok(insert_all!(self, blocks::table, new)?)
    }

    /// The first of them, unless the run is gone. Counting on the run's row also locks it, so numbers
    /// become visible in order on every node.
    fn take_event_ids(
        &mut self,
        organization: OrganizationId,
        run: RunId,
        new: &[&NewEvent],
    ) -> Result<Option<i64>, Fault> {
        let (organization, run) = (organization.to_string(), run.to_string());
        let run = runs::table.find((organization.as_str(), run.as_str()));
        let added = i64::try_from(new.len())?;
        let active_at = new.iter().map(|event| event.at.unix_micros()).max().unwrap_or_default();
        let change =
            (runs::event_count.eq(runs::event_count + added), runs::last_active_at.eq(active_at));
        sql!(self.execute(update(run, change)))?;
        // Not `RETURNING`, whose cost on SQLite grows with all that the transaction has changed.
        let count = sql!(self.first::<i64>(run.select(runs::event_count))).optional()?;
        Ok(count.map(|count| count - added + 1))
    }

    pub(super) fn events(
        &mut self,
        organization: OrganizationId,
        run: RunId,
        filter: &EventFilter,
        page: PageRequest<u32>,
    ) -> Result<Page<Event>, Fault> {
        let (number, mut search) = (self.number_of(organization)?, Search::new(run, filter, page)?);
        let mut has_more_blocks = true;
        while has_more_blocks && !search.is_done() {
            let mut heads = self.heads(number, &search)?.into_iter();
            has_more_blocks = heads.len() == search.heads_at_once();
            while heads.len() > 0 && !search.is_done() {
                let chosen = search.choose(&mut heads);
                for (last_id, block) in self.blocks(number, &search, &chosen)? {
                    if !search.is_done() {
                        search.read(last_id, &block)?;
                    }
                }
            }
        }
        let mut found = page.page_of(search.found);
        found.has_more |= search.is_cut;
        let actions: Vec<_> = found.items.iter().filter_map(|(_, action)| *action).collect();
        let outputs = self.journalled_outputs(number, &actions)?;
        Ok(found.map(|(mut event, action)| {
            if let Some(output) = action.and_then(|action| outputs.get(&action)) {
                event.fields.insert(Event::OUTPUT.to_owned(), output.clone());
            }
            event
        }))
    }

    fn heads(&mut self, organization: i64, search: &Search<'_>) -> Result<Vec<Head>, Fault> {
        let next = blocks::table
            .filter(blocks::organization.eq(organization))
            .filter(blocks::run_id.eq(key(search.run)))
            .filter(blocks::last_id.ge(search.unread.start))
            .filter(blocks::last_id.lt(search.unread.end))
            .select((blocks::last_id, blocks::event_count, blocks::answers, bytes_of(&["events"])))
            .limit(search.heads_at_once().try_into()?);
        Ok(if search.is_newest_first {
            sql!(self.load::<Head>(next.order(blocks::last_id.desc())))?
        } else {
            sql!(self.load::<Head>(next.order(blocks::last_id)))?
        })
    }

    fn blocks(
        &mut self,
        organization: i64,
        search: &Search<'_>,
        last_ids: &[i64],
    ) -> Result<Vec<(i64, Vec<u8>)>, Fault> {
        if last_ids.is_empty() {
            return Ok(Vec::new());
        }
        let chosen = blocks::table
            .filter(blocks::organization.eq(organization))
            .filter(blocks::run_id.eq(key(search.run)))
            .filter(blocks::last_id.eq_any(last_ids))
            .order(blocks::last_id)
            .select((blocks::last_id, blocks::events));
        let mut loaded = sql!(self.load::<(i64, Vec<u8>)>(chosen))?;
        if search.is_newest_first {
            loaded.reverse();
        }
        Ok(loaded)
    }
}
