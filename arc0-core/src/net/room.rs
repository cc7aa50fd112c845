//! Bounds the memory and CPU that replies can take. A user can connect a server of their own, many times over, and have
//! it send 8 MiB and then hang, or never stop. So each owner has a few places for large replies, each read at a set
//! pace, and others of theirs wait unread. One server can take only half of those places.

use std::{sync::Arc, time::Duration};

use moka::sync::Cache;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, sleep_until},
};

use crate::{connection::Owner, types::ids::ProjectId};

pub(super) const SMALL_BYTES: usize = 256 << 10;
const OWNERS_PLACES: usize = 16;
const SERVERS_PLACES: usize = 8;
const BYTES_A_MILLISECOND: usize = 32 << 10;
/// Longer than any reply may take.
const KEPT_IDLE: Duration = Duration::from_secs(900);

#[derive(Clone)]
pub(crate) struct Rooms(Arc<Cache<Holder, Arc<Semaphore>>>);

#[derive(Clone, PartialEq, Eq, Hash)]
struct Holder {
    project: ProjectId,
    owner: Owner,
    /// `None` for all of the owner's.
    server: Option<String>,
}

/// One reply's claim. The default is for a request that is made for no connection, and never waits.
#[derive(Clone, Default)]
pub(crate) struct Room {
    of: Option<Arc<(Rooms, Holder)>>,
    place: Option<Arc<Place>>,
}

struct Place {
    _permits: [Option<OwnedSemaphorePermit>; 2],
    taken_at: Instant,
}

impl Default for Rooms {
    fn default() -> Self {
        Self(Cache::builder().time_to_idle(KEPT_IDLE).build().into())
    }
}

impl Rooms {
    pub(crate) fn of(&self, project: &ProjectId, owner: &Owner, server: &str) -> Room {
        let holder = Holder { project: project.clone(), owner: owner.clone(), server: Some(server.into()) };
        Room { of: Some(Arc::new((self.clone(), holder))), place: None }
    }

    async fn take(&self, holder: Holder, places: usize) -> Option<OwnedSemaphorePermit> {
        self.0.get_with(holder, || Arc::new(Semaphore::new(places))).acquire_owned().await.ok()
    }
}

impl Room {
    /// Waits until the reply may hold this much.
    pub(crate) async fn make_for(&mut self, bytes: usize) {
        if let Some((rooms, holder)) = self.of.take_if(|_| bytes > SMALL_BYTES).as_deref() {
            // In this order, so that those who wait for one server hold nothing that another needs.
            let permits = [
                rooms.take(holder.clone(), SERVERS_PLACES).await,
                rooms.take(Holder { server: None, ..holder.clone() }, OWNERS_PLACES).await,
            ];
            self.place = Some(Arc::new(Place { _permits: permits, taken_at: Instant::now() }));
        }
        if let Some(place) = &self.place {
            let due = place.taken_at
                + Duration::from_millis((bytes.saturating_sub(SMALL_BYTES) / BYTES_A_MILLISECOND) as u64);
            if Instant::now() < due {
                sleep_until(due).await;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::{FutureExt, future::join_all};

    use super::*;

    fn room(rooms: &Rooms, project: &str, user: &str, server: &str) -> Room {
        rooms.of(&project.parse().unwrap(), &Owner::User(user.parse().unwrap()), server)
    }

    async fn filled(mut room: Room) -> Room {
        room.make_for(SMALL_BYTES + 1).await;
        room
    }

    #[tokio::test]
    async fn a_server_gets_half_of_its_owners_places_and_a_waiter_gets_one_that_is_freed() {
        let rooms = Rooms::default();
        let ann = |server| room(&rooms, "p", "ann", server);
        let has_place = |room| filled(room).now_or_never().is_some();
        let mut first = join_all((0..8).map(|_| filled(ann("first")))).await;
        let mut waiters: Vec<_> = (0..20).map(|_| Box::pin(filled(ann("first")))).collect();
        assert!(waiters.iter_mut().all(|waiter| waiter.now_or_never().is_none()));
        assert!(ann("first").make_for(SMALL_BYTES).now_or_never().is_some());

        let _second = join_all((0..8).map(|_| filled(ann("second")))).now_or_never().unwrap();
        assert!(!has_place(ann("third")));
        assert!(has_place(room(&rooms, "p", "bob", "first")) && has_place(room(&rooms, "q", "ann", "first")));

        first.pop();
        assert_eq!(waiters.iter_mut().filter_map(FutureExt::now_or_never).take(1).count(), 1);
    }

    #[tokio::test(start_paused = true)]
    async fn a_large_reply_is_read_at_a_set_pace() {
        let (mut room, began) = (room(&Rooms::default(), "p", "ann", "server"), Instant::now());
        for bytes in (0..=8 << 20).step_by(64 << 10) {
            room.make_for(bytes).await;
        }
        assert_eq!(began.elapsed(), Duration::from_millis(248));
    }
}
