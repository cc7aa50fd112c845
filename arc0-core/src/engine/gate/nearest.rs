//! Tells an agent that has misspelt an action which names it may have meant.

use super::{handler::ActionSet, visibility::Visibility};
use crate::{
    base::{error::Error, spelling::likeness},
    engine::calls::{admitted::Admitted, usable_connection::UsableConnection},
    model::catalog::{ListedAction, naming},
};

const MAX_NAMES: usize = 3;
const LEAST_LIKENESS: f64 = 0.5;
/// Bounds the work for one refusal. The actions of the app that the name starts with are compared first.
const MAX_COMPARED: usize = 5_000;

impl Visibility {
    /// Adds to the refusal of an unknown name the nearest names that this caller may use.
    pub(super) async fn with_nearest_names(&self, admitted: &Admitted, name: &str, refusal: Error) -> Error {
        let usable = async { self.usable_among(admitted, self.live_connections(admitted, None).await?).await };
        // The refusal stands without the names.
        let mut usable = usable.await.unwrap_or_default();
        usable.sort_by_key(|own| naming::app_of(name) != Some(own.app.id.as_str()));
        self.with_nearest_among(admitted, name, &usable, refusal)
    }

    /// Does the same among the actions of these connections, and those that need none.
    pub(super) fn with_nearest_among(
        &self,
        admitted: &Admitted,
        name: &str,
        usable: &[UsableConnection],
        refusal: Error,
    ) -> Error {
        let local = [&self.handlers.built_ins, &self.handlers.capabilities].map(ActionSet::Local);
        let sets = local.into_iter().chain(usable.iter().map(ActionSet::Connection));
        let actions = sets.flat_map(|set| set.catalog().listed().map(move |listed| (set, listed)));
        // The name may lack its app, or have a label that the action's own name doesn't.
        let score = |listed: ListedAction<'_>| likeness(name, &listed.policy_name()).max(likeness(name, listed.name()));
        let mut near: Vec<_> = actions.take(MAX_COMPARED).map(|(set, listed)| (score(listed), set, listed)).collect();
        near.retain(|(score, ..)| *score >= LEAST_LIKENESS);
        near.sort_by(|a, b| b.0.total_cmp(&a.0));
        let visible = near.into_iter().filter_map(|(_, set, listed)| {
            let entry = self.unpack_unless_hidden(admitted, set, listed)?;
            Some(self.visible(admitted, set.target(&self.handlers, entry))?.0)
        });
        let names: Vec<String> = visible.take(MAX_NAMES).collect();
        if names.is_empty() {
            return refusal;
        }
        let message = format!("{} The nearest names are {}.", refusal.message(), names.join(", "));
        Error::new(refusal.code(), message).with_detail("nearest", names)
    }
}
