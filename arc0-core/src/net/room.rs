//! Bounds the memory and CPU that replies can take. A user can connect a server of their own, many times over, and have it
//! send 8 MiB and then hang, or never stop. So each owner has a few places for large replies, each read at a set
//! pace, and others of theirs wait unread.

use std::{sync::Arc, time::Duration};

use moka::sync::Cache;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, sleep_until},
};

use crate::{connection::Owner, types::ids::ProjectId};

const SMALL_BYTES: usize = 256 << 10;
const PLACES: usize = 8;
const BYTES_A_MILLISECOND: usize = 32 << 10;
/// Longer than any reply may take.
const KEPT_IDLE: Duration = Duration::from_secs(900);

#[derive(Clone)]
pub(crate) struct Rooms(Arc<Cache<(ProjectId, String), Arc<Semaphore>>>);

/// One reply's claim. The default is for a request that is made for no connection, and never waits.
#[derive(Clone, Default)]
pub(crate) struct Room {
    of: Option<(Rooms, ProjectId, Owner)>,
    /// With the time when it was taken.
    place: Option<Arc<(OwnedSemaphorePermit, Instant)>>,
}

impl Default for Rooms {
    fn default() -> Self {
        Self(Cache::builder().time_to_idle(KEPT_IDLE).build().into())
    }
}

impl Rooms {
    pub(crate) fn of(&self, project: &ProjectId, owner: &Owner) -> Room {
        Room { of: Some((self.clone(), project.clone(), owner.clone())), place: None }
    }
}

impl Room {
    /// Waits until the reply may hold this much.
    pub(crate) async fn make_for(&mut self, bytes: usize) {
        if let Some((Rooms(all), project, owner)) = self.of.take_if(|_| bytes > SMALL_BYTES) {
            let places = all.get_with((project, owner.key()), || Arc::new(Semaphore::new(PLACES)));
            self.place = places.acquire_owned().await.ok().map(|permit| Arc::new((permit, Instant::now())));
        }
        if let Some((_, since)) = self.place.as_deref() {
            let due = *since + Duration::from_millis((bytes.saturating_sub(SMALL_BYTES) / BYTES_A_MILLISECOND) as u64);
            if Instant::now() < due {
                sleep_until(due).await;
            }
        }
    }
}
