use crate::InvalidField;

/// Which part of a list to return. Lists run from newest to oldest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PageRequest<C> {
    /// None if the caller gave none.
    limit: Option<u16>,
    /// The last item of the previous page.
    pub cursor: Option<C>,
}

impl<C> PageRequest<C> {
    const DEFAULT_LIMIT: u16 = 50;
    pub const MAX_LIMIT: u16 = 1000;

    pub fn new(limit: Option<u16>, cursor: Option<C>) -> Result<Self, InvalidField> {
        if limit.is_some_and(|limit| !(1..=Self::MAX_LIMIT).contains(&limit)) {
            return Err(InvalidField::new("limit", format!("use 1 to {}", Self::MAX_LIMIT)));
        }
        Ok(Self { limit, cursor })
    }

    /// The longest page that follows `cursor`.
    pub fn longest(cursor: Option<C>) -> Self {
        Self { limit: Some(Self::MAX_LIMIT), cursor }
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
        Self { limit: None, cursor: None }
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
    fn a_limit_out_of_range_is_refused() {
        for limit in [0, 1001] {
            assert_eq!(PageRequest::<()>::new(Some(limit), None).unwrap_err().field, "limit");
        }
    }
}
