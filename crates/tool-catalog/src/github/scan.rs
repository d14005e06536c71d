//! Lists of which only some items are shown. They read on until their page is full.

use std::{
    fmt::{self, Display},
    sync::OnceLock,
};

use novo_tools::{Text, ToolError};

use super::{
    GithubError, ReadRequest, Response,
    listing::{Listed, Row, write_rows},
    paging::{MAX_LIMIT, NOT_OUR_CURSOR, Paging, count},
};

const MAX_AFTER_BYTES: usize = 200;

/// A place in GitHub's list: so many items on from its cursor `after`, or else from the start.
#[derive(Clone, Default)]
struct Place {
    skip: usize,
    after: Option<String>,
}

impl Place {
    fn parse(cursor: &str) -> Result<Self, &'static str> {
        let Some((skip, after)) = cursor.trim().split_once('~') else {
            return Ok(Self { skip: count(cursor)?, after: None });
        };
        let skip = count(skip)?;
        let is_ours = skip < MAX_LIMIT && (1..=MAX_AFTER_BYTES).contains(&after.len());
        is_ours.then(|| Self { skip, after: Some(after.into()) }).ok_or(NOT_OUR_CURSOR)
    }

    /// The request for a page that holds this place, the page's size, and the `skip` of its start.
    fn page(&self, list: ReadRequest, wanted: usize) -> (ReadRequest, usize, usize) {
        if let Some(after) = &self.after {
            let size = MAX_LIMIT.min(self.skip + wanted);
            return (list.page(1, size).query("after", after), size, 0);
        }
        let index = self.skip / wanted;
        (list.page(index + 1, wanted), wanted, index * wanted)
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.after {
            Some(after) => write!(f, "{}~{after}", self.skip),
            None => self.skip.fmt(f),
        }
    }
}

/// Room for the most pages of GitHub's that one call may read. Its items borrow from them.
pub(super) struct Pages<const MAX: usize>([OnceLock<Response>; MAX]);

impl<const MAX: usize> Pages<MAX> {
    pub(super) fn new() -> Self {
        Self([const { OnceLock::new() }; MAX])
    }
}

pub(super) struct Scan<R> {
    /// Those that are shown.
    pub(super) items: Vec<R>,
    /// Where each of them lies.
    places: Vec<Place>,
    next: Option<Place>,
    /// Whether it gave up before the page was full.
    is_short: bool,
}

impl Paging {
    /// Reads `list` into `pages`. `parse` gives all the items of one page.
    pub(super) async fn scan<'a, R, F, const MAX: usize>(
        &self,
        list: ReadRequest,
        pages: &'a Pages<MAX>,
        read: impl Fn(ReadRequest) -> F,
        mut parse: impl FnMut(&'a Response) -> Result<Vec<R>, GithubError>,
        is_shown: impl Fn(&R) -> bool,
    ) -> Result<Scan<R>, ToolError>
    where
        F: Future<Output = Result<Response, ToolError>>,
    {
        let start = self.cursor().map(Place::parse).transpose();
        let start = start.map_err(|fault| ToolError::invalid_input("cursor", fault))?;
        let (limit, mut place) = (self.size(), start.unwrap_or_default());
        let mut scan = Scan { items: Vec::new(), places: Vec::new(), next: None, is_short: false };
        let mut wanted = limit;
        for room in &pages.0 {
            let (request, size, first) = place.page(list.clone(), wanted);
            let response = read(request).await?;
            let response = room.get_or_init(|| response);
            let at = |index: usize| Place { skip: first + index, after: place.after.clone() };
            let unread = parse(response)?.into_iter().enumerate().skip(place.skip - first);
            let mut shown = unread.filter(|(_, item)| is_shown(item));
            for (index, item) in shown.by_ref().take(limit - scan.items.len()) {
                scan.items.push(item);
                scan.places.push(at(index));
            }
            let following = response.has_next_page.then(|| match response.next_after.clone() {
                None => at(size),
                after => Place { skip: 0, after },
            });
            scan.next = shown.next().map(|(index, _)| at(index)).or(following);
            match &scan.next {
                Some(next) if scan.items.len() < limit => {
                    (place, wanted) = (next.clone(), MAX_LIMIT);
                }
                _ => return Ok(scan),
            }
        }
        Ok(Scan { is_short: true, ..scan })
    }
}

impl<R: Row> Scan<R> {
    pub(super) fn rows(&self, text: &mut Text, source: &str) -> Listed<&R> {
        let (data, cut_at) = write_rows(text, source, self.items.iter().enumerate());
        if self.is_short && cut_at.is_none() {
            text.line("This page is short, since most of what GitHub listed does not belong here.");
        }
        let next = cut_at.map(|index| &self.places[index]).or(self.next.as_ref());
        Listed::closing(text, data, next.map(Place::to_string), "")
    }
}
