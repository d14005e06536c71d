//! Gists.

use std::collections::BTreeMap;

use super::{Comment, World};

pub(crate) struct Gist {
    pub(crate) id: String,
    pub(crate) owner: u64,
    pub(crate) public: bool,
    pub(crate) description: String,
    pub(crate) files: BTreeMap<String, String>,
    pub(crate) comments: Vec<Comment>,
    pub(crate) created_at: i64,
    pub(crate) updated_at: i64,
}

impl World {
    pub(crate) fn add_gist(
        &mut self,
        owner: u64,
        public: bool,
        description: &str,
        files: BTreeMap<String, String>,
    ) -> String {
        let (id, now) = (format!("{:a>32x}", self.next_id()), self.now());
        let description = description.into();
        let gist = Gist {
            id: id.clone(),
            owner,
            public,
            description,
            files,
            comments: Vec::new(),
            created_at: now,
            updated_at: now,
        };
        self.gists.insert(id.clone(), gist);
        id
    }

    pub(crate) fn gist_mut(&mut self, id: &str) -> &mut Gist {
        self.gists.get_mut(id).expect("the gist has not been deleted")
    }

    pub(crate) fn comment_on_gist(&mut self, id: &str, author: u64, body: &str) {
        let comment = self.new_comment(author, body);
        self.gist_mut(id).comments.push(comment);
    }
}
