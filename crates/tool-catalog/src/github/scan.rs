//! Lists of which only some items are shown. They read on until their page is full.

use std::fmt::{self, Display};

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

/// The pages of GitHub's that one call has read.
#[derive(Default)]
pub(super) struct Scan {
    /// Each with the indexes of its items that are shown.
    pages: Vec<(Response, Vec<usize>)>,
    /// Where each of those lies.
    places: Vec<Place>,
    next: Option<Place>,
    /// Whether it gave up before the page was full.
    is_short: bool,
}

impl Paging {
    /// Reads up to `max_pages` of `list`. `shown` says of each item of a page whether it is shown.
    pub(super) async fn scan<F: Future<Output = Result<Response, ToolError>>>(
        &self,
        list: ReadRequest,
        max_pages: usize,
        read: impl Fn(ReadRequest) -> F,
        shown: impl Fn(&Response) -> Result<Vec<bool>, GithubError>,
    ) -> Result<Scan, ToolError> {
        let start = self.cursor().map(Place::parse).transpose();
        let start = start.map_err(|fault| ToolError::invalid_input("cursor", fault))?;
        let (limit, mut place, mut scan) =
            (self.size(), start.unwrap_or_default(), Scan::default());
        loop {
            let wanted = if scan.pages.is_empty() { limit } else { MAX_LIMIT };
            let (request, size, first) = place.page(list.clone(), wanted);
            let response = read(request).await?;
            let is_shown = shown(&response)?;
            let at = |index: usize| Place { skip: first + index, after: place.after.clone() };
            let mut rest = (place.skip - first..is_shown.len()).filter(|&index| is_shown[index]);
            let kept: Vec<_> = rest.by_ref().take(limit - scan.places.len()).collect();
            let following = response.has_next_page.then(|| match response.next_after.clone() {
                None => at(size),
                after => Place { skip: 0, after },
            });
            scan.next = rest.next().map(at).or(following);
            scan.places.extend(kept.iter().copied().map(at));
            scan.pages.push((response, kept));
            match &scan.next {
                Some(next) if scan.places.len() < limit => place = next.clone(),
                _ => return Ok(scan),
            }
            if scan.pages.len() == max_pages {
                return Ok(Scan { is_short: true, ..scan });
            }
        }
    }
}

impl Scan {
    /// The items that are shown. `parse` gives all those of one page.
    pub(super) fn items<'a, R>(
        &'a self,
        mut parse: impl FnMut(&'a Response) -> Result<Vec<R>, GithubError>,
    ) -> Result<Vec<R>, GithubError> {
        let mut items = Vec::new();
        for (response, kept) in &self.pages {
            let all = parse(response)?.into_iter().enumerate();
            items.extend(all.filter(|(index, _)| kept.contains(index)).map(|(_, item)| item));
        }
        Ok(items)
    }

    pub(super) fn rows<'a, R: Row>(
        &self,
        text: &mut Text,
        source: &str,
        items: &'a [R],
    ) -> Listed<&'a R> {
        let (data, cut_at) = write_rows(text, source, items.iter().enumerate());
        if self.is_short && cut_at.is_none() {
            text.line("This page is short, since most of what GitHub listed does not belong here.");
        }
        let next = cut_at.map(|index| &self.places[index]).or(self.next.as_ref());
        Listed::closing(text, data, next.map(Place::to_string), "")
    }
}
