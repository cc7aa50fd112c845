//! A cache that is bounded by the memory that its values hold, and whose values may expire.
//!
//! When it is full, it keeps the values that are used most, and a value that is used once doesn't evict them. So a
//! workload that needs a tenth more than fits misses about a tenth of the time, and not every time.

use std::{
    hash::Hash,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use quick_cache::{DefaultHashBuilder, Equivalent, Weighter, sync::DefaultLifecycle};
use tokio::time::Instant;

use super::error::Error;

/// `E` is the error of a value's load.
pub(crate) struct Cache<K, V, E = Error> {
    items: quick_cache::sync::Cache<K, Arc<Item<V, E>>, ByBytes>,
    expiry: Option<Expiry>,
}

struct Item<V, E> {
    /// A failure is kept only until those who waited for the same load have seen it.
    value: Result<V, Arc<E>>,
    bytes: usize,
    expires_at: AtomicU64,
}

/// How long values are kept. Times are in milliseconds from `began`, so that they fit in an atomic.
struct Expiry {
    began: Instant,
    lifetime: u64,
    is_renewed_by_use: bool,
    next_sweep_at: AtomicU64,
}

#[derive(Clone)]
struct ByBytes {
    /// A larger value counts as this much, because the cache would otherwise refuse it and it would be loaded for each use.
    largest: usize,
}

impl<K, V, E> Weighter<K, Arc<Item<V, E>>> for ByBytes {
    fn weight(&self, _: &K, item: &Arc<Item<V, E>>) -> u64 {
        item.bytes.clamp(1, self.largest) as u64
    }
}

impl<K: Clone + Eq + Hash, V: Clone, E> Cache<K, V, E> {
    /// Makes a cache for up to `capacity_bytes`. It has a lock for about every 32 of `usual_count` values, and each lock has
    /// an equal part of the capacity. So a cache whose values can be very large should give a small count.
    pub(crate) fn new(capacity_bytes: usize, usual_count: usize) -> Self {
        let weighter = ByBytes { largest: capacity_bytes / 2 };
        let (hasher, lifecycle) = (DefaultHashBuilder::default(), DefaultLifecycle::default());
        let items = quick_cache::sync::Cache::with(usual_count, capacity_bytes as u64, weighter, hasher, lifecycle);
        Self { items, expiry: None }
    }

    /// Makes each value expire when it has been in the cache for `lifetime`.
    pub(crate) fn time_to_live(self, lifetime: Duration) -> Self {
        self.expiring(lifetime, false)
    }

    /// Makes each value expire when it has been unused for `lifetime`.
    pub(crate) fn time_to_idle(self, lifetime: Duration) -> Self {
        self.expiring(lifetime, true)
    }

    fn expiring(self, lifetime: Duration, is_renewed_by_use: bool) -> Self {
        let lifetime = lifetime.as_millis() as u64;
        let expiry = Expiry { began: Instant::now(), lifetime, is_renewed_by_use, next_sweep_at: lifetime.into() };
        Self { expiry: Some(expiry), ..self }
    }

    /// Frees the memory of expired values, at most once in each lifetime. Every other use of the cache does this too.
    /// It returns the time, which stays at 0 in a cache without expiry.
    pub(crate) fn sweep(&self) -> u64 {
        let Some(Expiry { began, lifetime, next_sweep_at, .. }) = &self.expiry else { return 0 };
        let now = began.elapsed().as_millis() as u64;
        if next_sweep_at.fetch_update(Relaxed, Relaxed, |due| (due <= now).then_some(now + lifetime)).is_ok() {
            self.items.retain(|_, item| !item.has_expired(now));
        }
        now
    }

    pub(crate) fn get(&self, key: &(impl Equivalent<K> + Hash + ?Sized)) -> Option<V> {
        let now = self.sweep();
        let item = self.items.get(key).filter(|item| !item.has_expired(now))?;
        if let Some(Expiry { lifetime, is_renewed_by_use: true, .. }) = self.expiry {
            item.expires_at.store(now + lifetime, Relaxed);
        }
        item.value.clone().ok()
    }

    /// Returns the values that have not expired, without counting that as a use.
    pub(crate) fn values(&self) -> impl Iterator<Item = V> {
        let now = self.sweep();
        self.items
            .iter()
            .filter(move |(_, item)| !item.has_expired(now))
            .filter_map(|(_, item)| item.value.clone().ok())
    }

    pub(crate) fn insert(&self, key: K, value: V, bytes: usize) {
        self.items.insert(key, self.new_item(Ok(value), bytes));
    }

    pub(crate) fn remove(&self, key: &K) {
        self.items.remove(key);
    }

    /// Returns the value, or runs `load` for it and its bytes. Callers that come meanwhile share that one outcome.
    pub(crate) async fn get_or_load<Q: Equivalent<K> + Hash + ToOwned<Owned = K> + ?Sized>(
        &self,
        key: &Q,
        load: impl Future<Output = Result<(V, usize), E>>,
    ) -> Result<V, Arc<E>> {
        if let Some(value) = self.get(key) {
            return Ok(value);
        }
        let now = self.sweep();
        self.items.remove_if(key, |stored| stored.has_expired(now));
        let item = match self.items.get_value_or_guard_async(key).await {
            Ok(item) => item,
            Err(guard) => {
                let item = match load.await {
                    Ok((value, bytes)) => self.new_item(Ok(value), bytes),
                    Err(error) => self.new_item(Err(Arc::new(error)), 0),
                };
                let _ = guard.insert(item.clone());
                self.items.remove_if(key, |stored| stored.value.is_err());
                item
            }
        };
        item.value.clone()
    }

    /// Measures each value again, for values that grow while they are used, and evicts what no longer fits.
    pub(crate) fn measure_again(&self, bytes_of: impl Fn(&V) -> usize) {
        for (key, item) in self.items.iter() {
            if let Ok(bytes) = item.value.as_ref().map(&bytes_of)
                && bytes != item.bytes
            {
                let expires_at = item.expires_at.load(Relaxed).into();
                let _ = self.items.replace(key, Arc::new(Item { value: item.value.clone(), bytes, expires_at }), true);
            }
        }
    }

    fn new_item(&self, value: Result<V, Arc<E>>, bytes: usize) -> Arc<Item<V, E>> {
        let expires_at = self.expiry.as_ref().map_or(u64::MAX, |expiry| self.sweep() + expiry.lifetime);
        Arc::new(Item { value, bytes, expires_at: expires_at.into() })
    }
}

impl<V, E> Item<V, E> {
    fn has_expired(&self, now: u64) -> bool {
        self.expires_at.load(Relaxed) <= now
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use super::*;

    #[tokio::test]
    async fn those_who_wait_share_a_failure_and_the_next_caller_tries_again() {
        let (cache, loads) = (Cache::<u8, u8>::new(100, 1), AtomicUsize::new(0));
        let failing = || async {
            loads.fetch_add(1, Relaxed);
            tokio::task::yield_now().await;
            Err(Error::invalid("no"))
        };
        let (first, second) = tokio::join!(cache.get_or_load(&1, failing()), cache.get_or_load(&1, failing()));
        assert!(first.is_err() && second.is_err() && loads.load(Relaxed) == 1);
        assert_eq!(cache.get_or_load(&1, async { Ok((7, 1_000)) }).await.unwrap(), 7);
        assert_eq!(cache.get(&1), Some(7), "a value that is larger than the cache is kept too");
    }

    #[tokio::test(start_paused = true)]
    async fn a_value_that_goes_unused_is_freed_and_one_in_use_is_kept() {
        let (cache, unused) = (Cache::<u8, Arc<u8>>::new(100, 1).time_to_idle(Duration::from_secs(60)), Arc::new(2));
        cache.insert(1, Arc::new(1), 1);
        cache.insert(2, unused.clone(), 1);
        for _ in 0..3 {
            tokio::time::advance(Duration::from_secs(59)).await;
            assert_eq!(cache.get(&1), Some(Arc::new(1)));
        }
        assert_eq!(Arc::strong_count(&unused), 1);
    }

    #[tokio::test(start_paused = true)]
    async fn a_value_in_use_is_loaded_again_at_the_end_of_its_time_to_live() {
        let cache = Cache::<u8, u8>::new(100, 1).time_to_live(Duration::from_secs(60));
        // The value expires between two sweeps.
        for (seconds, loaded, expected) in [(30, 1, 1), (59, 2, 1), (1, 3, 3)] {
            tokio::time::advance(Duration::from_secs(seconds)).await;
            assert_eq!(cache.values().count(), usize::from(loaded != expected));
            assert_eq!(cache.get_or_load(&0, async { Ok((loaded, 1)) }).await.unwrap(), expected);
        }
    }

    #[tokio::test]
    async fn with_no_time_to_live_each_caller_loads_its_own_value() {
        let cache = Cache::<u8, u8>::new(100, 1).time_to_live(Duration::ZERO);
        for loaded in 0..3 {
            assert_eq!(cache.get_or_load(&0, async { Ok((loaded, 1)) }).await.unwrap(), loaded);
        }
    }

    #[test]
    fn going_round_a_tenth_more_than_fits_misses_only_a_little_more_than_a_tenth() {
        let (cache, mut misses) = (Cache::<usize, ()>::new(1_000, 1), 0);
        for turn in 0..10 * 1_100 {
            if cache.get(&(turn % 1_100)).is_none() {
                cache.insert(turn % 1_100, (), 1);
                misses += usize::from(turn >= 9 * 1_100);
            }
        }
        assert!((100..300).contains(&misses), "{misses}");
    }

    #[test]
    fn values_that_have_grown_are_evicted() {
        let cache = Cache::<u8, ()>::new(100, 1);
        (0..10).for_each(|key| cache.insert(key, (), 1));
        cache.measure_again(|()| 40);
        assert_eq!((0..10_u8).filter_map(|key| cache.get(&key)).count(), 2);
    }
}
