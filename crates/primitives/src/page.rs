use crate::InvalidField;

/// A page ends before the item that would take it past this size as stored, unless that item is
/// its first.
const MAX_PAGE_BYTES: i64 = 4 << 20;

/// Which part of a list to return. Lists run from newest to oldest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PageRequest<C> {
    /// None if the caller gave none.
    limit: Option<u16>,
    /// The last item of the previous page.
    pub cursor: Option<C>,
    is_bounded_in_bytes: bool,
}

impl<C> PageRequest<C> {
    const DEFAULT_LIMIT: u16 = 50;
    pub const MAX_LIMIT: u16 = 1000;

    pub fn new(limit: Option<u16>, cursor: Option<C>) -> Result<Self, InvalidField> {
        if limit.is_some_and(|limit| !(1..=Self::MAX_LIMIT).contains(&limit)) {
            return Err(InvalidField::new("limit", format!("use 1 to {}", Self::MAX_LIMIT)));
        }
        Ok(Self { limit, cursor, ..Self::default() })
    }

    /// The most items that a page can hold after `cursor`, whatever their size. It is for the
    /// gateway's own checks, which large items must not cut short.
    pub fn longest(cursor: Option<C>) -> Self {
        Self { limit: Some(Self::MAX_LIMIT), cursor, is_bounded_in_bytes: false }
    }

    /// Whether items of this many bytes in all fit the page.
    pub fn holds(&self, bytes: i64) -> bool {
        !self.is_bounded_in_bytes || bytes <= MAX_PAGE_BYTES
    }

    /// Of rows in the list's order, each with its bytes, the first that no longer fits the page.
    pub fn first_left_out<Row>(&self, sized: Vec<(Row, i64)>) -> Option<Row> {
        let mut total = 0;
        let mut beyond = sized.into_iter().enumerate().filter(|(place, (_, bytes))| {
            total += bytes;
            *place > 0 && !self.holds(total)
        });
        beyond.next().map(|(_, (row, _))| row)
    }

    /// Fills a page from as many shorter ones as it takes. It suits a `fetch` that keeps only a
    /// small part of each large item.
    pub async fn gather<T, E, F: Future<Output = Result<Page<T>, E>>>(
        self,
        cursor_of: impl Fn(&T) -> C,
        fetch: impl Fn(Self) -> F,
    ) -> Result<Page<T>, E> {
        let (wanted, mut page) = (self.limit(), fetch(self).await?);
        while page.has_more
            && let Ok(missing @ 1..) = u16::try_from(usize::from(wanted) - page.items.len())
        {
            let cursor = page.items.last().map(&cursor_of);
            let next = fetch(Self { limit: Some(missing), cursor, ..Self::default() }).await?;
            page.items.extend(next.items);
            page.has_more = next.has_more;
        }
        Ok(page)
    }

    /// How many rows a store fetches: one more than asked for shows whether more follow.
    pub fn rows_to_fetch(&self) -> i64 {
        i64::from(self.limit()) + 1
    }

    /// Makes the page from up to [`rows_to_fetch`](Self::rows_to_fetch) rows.
    pub fn page_of<T>(&self, mut items: Vec<T>) -> Page<T> {
        let has_more = items.len() > self.limit().into();
        items.truncate(self.limit().into());
        Page { items, has_more }
    }

    /// Like [`page_of`](Self::page_of), for a list that is whole unless a limit was given.
    pub fn whole_or_page_of<T>(&self, items: Vec<T>) -> Page<T> {
        if self.limit.is_some() { self.page_of(items) } else { Page { items, has_more: false } }
    }

    fn limit(&self) -> u16 {
        self.limit.unwrap_or(Self::DEFAULT_LIMIT)
    }
}

impl<C> Default for PageRequest<C> {
    fn default() -> Self {
        Self { limit: None, cursor: None, is_bounded_in_bytes: true }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub has_more: bool,
}

impl<T> Page<T> {
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Page<U> {
        Page { items: self.items.into_iter().map(convert).collect(), has_more: self.has_more }
    }

    pub fn try_map<U, E>(self, convert: impl FnMut(T) -> Result<U, E>) -> Result<Page<U>, E> {
        let items = self.items.into_iter().map(convert).collect::<Result<_, _>>()?;
        Ok(Page { items, has_more: self.has_more })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_extra_row_only_signals_more() {
        let request = PageRequest::<()>::new(Some(2), None).unwrap();
        assert_eq!(request.page_of(vec![1, 2, 3]), Page { items: vec![1, 2], has_more: true });
        assert!(!request.page_of(vec![1, 2]).has_more);
    }

    #[test]
    fn a_page_ends_at_its_bytes_but_always_holds_one_item() {
        let left_out = |sizes: &[i64]| {
            PageRequest::<()>::default().first_left_out(sizes.iter().copied().enumerate().collect())
        };
        assert_eq!(left_out(&[MAX_PAGE_BYTES - 1, 1]), None);
        assert_eq!(left_out(&[MAX_PAGE_BYTES - 1, 1, 1, 1]), Some(2));
        assert_eq!(left_out(&[2 * MAX_PAGE_BYTES]), None);
        assert_eq!(left_out(&[2 * MAX_PAGE_BYTES, 0]), Some(1));
        let large = vec![((), MAX_PAGE_BYTES); 3];
        assert_eq!(PageRequest::<()>::longest(None).first_left_out(large), None);
    }

    #[test]
    fn a_limit_out_of_range_is_refused() {
        for limit in [0, 1001] {
            assert_eq!(PageRequest::<()>::new(Some(limit), None).unwrap_err().field, "limit");
        }
    }
}
