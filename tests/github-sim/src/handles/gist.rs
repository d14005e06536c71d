//! A gist.

use std::collections::BTreeMap;

use crate::{Comment, GithubSim, Visibility, world::SharedWorld};

/// A gist. Its methods read the present state.
#[derive(Clone)]
pub struct Gist {
    world: SharedWorld,
    id: String,
}

impl GithubSim {
    /// Creates a gist from file names and their text. A private one is what GitHub calls secret.
    pub fn add_gist(
        &self,
        owner: &str,
        visibility: Visibility,
        description: &str,
        files: &[(&str, &str)],
    ) -> Gist {
        let files = files.iter().map(|&(name, text)| (name.into(), text.into())).collect();
        let owner = self.user(owner);
        let id =
            self.world.lock().add_gist(owner, visibility == Visibility::Public, description, files);
        Gist { world: self.world.clone(), id }
    }

    /// A user's gists, oldest first.
    pub fn gists(&self, owner: &str) -> Vec<Gist> {
        let owner = self.user(owner);
        let world = self.world.lock();
        let gists = world.gists.values().filter(|gist| gist.owner == owner);
        gists.map(|gist| Gist { world: self.world.clone(), id: gist.id.clone() }).collect()
    }
}

impl Gist {
    /// GitHub's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Its description.
    pub fn description(&self) -> String {
        self.world.lock().gists[&self.id].description.clone()
    }

    /// The text of its files, by name.
    pub fn files(&self) -> BTreeMap<String, String> {
        self.world.lock().gists[&self.id].files.clone()
    }

    /// Its comments, oldest first.
    pub fn comments(&self) -> Vec<Comment> {
        let world = self.world.lock();
        world.gists[&self.id]
            .comments
            .iter()
            .map(|comment| Comment::read(&world, comment))
            .collect()
    }

    /// Adds a comment.
    pub fn comment(&self, author: &str, body: &str) {
        let mut world = self.world.lock();
        let author = world.user(author);
        world.comment_on_gist(&self.id, author, body);
    }
}
