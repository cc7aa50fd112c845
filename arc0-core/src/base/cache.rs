//! A cache that is bounded by the memory that its values hold.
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

use super::error::{Error, Result};

pub(crate) struct Cache<K, V> {
    items: quick_cache::sync::Cache<K, Item<V>, ByBytes>,
    /// When the first period began, and how long each lasts. It is `None` if unused values are kept.
    periods: Option<(Instant, Duration)>,
    current_period: AtomicU64,
}

#[derive(Clone)]
struct Item<V> {
    /// A failure is kept only until those who waited for the same load have seen it.
    value: Result<V, Arc<Error>>,
    bytes: usize,
    /// The period in which it was last used.
    used_in: Arc<AtomicU64>,
}

#[derive(Clone)]
struct ByBytes {
    /// A larger value counts as this much, because the cache would otherwise refuse it and it would be loaded for each use.
    largest: usize,
}

impl<K, V> Weighter<K, Item<V>> for ByBytes {
    fn weight(&self, _: &K, item: &Item<V>) -> u64 {
        item.bytes.clamp(1, self.largest) as u64
    }
}

impl<K: Clone + Eq + Hash, V: Clone> Cache<K, V> {
    /// Makes a cache for up to `capacity_bytes`. It has a lock for about every 32 of `usual_count` values, and each lock has
    /// an equal part of the capacity. So a cache whose values can be very large should give a small count.
    pub(crate) fn new(capacity_bytes: usize, usual_count: usize) -> Self {
        let weighter = ByBytes { largest: capacity_bytes / 2 };
        let (hasher, lifecycle) = (DefaultHashBuilder::default(), DefaultLifecycle::default());
        let items = quick_cache::sync::Cache::with(usual_count, capacity_bytes as u64, weighter, hasher, lifecycle);
        Self { items, periods: None, current_period: AtomicU64::default() }
    }

    /// Makes the cache drop unused values. A value goes after it has been unused for one to two times `period`.
    pub(crate) fn dropping_unused(self, period: Duration) -> Self {
        Self { periods: Some((Instant::now(), period)), ..self }
    }

    /// Drops the unused values if a new period has begun. [`get`](Self::get) does this too.
    pub(crate) fn drop_unused(&self) {
        let Some((began, length)) = self.periods else { return };
        let period = began.elapsed().as_secs() / length.as_secs();
        if self.current_period.load(Relaxed) < period && self.current_period.fetch_max(period, Relaxed) < period {
            self.items.retain(|_, item| item.used_in.load(Relaxed) + 1 >= period);
        }
    }

    pub(crate) fn get(&self, key: &(impl Equivalent<K> + Hash + ?Sized)) -> Option<V> {
        self.drop_unused();
        self.used(self.items.get(key)?).ok()
    }

    pub(crate) fn insert(&self, key: K, value: V, bytes: usize) {
        self.items.insert(key, self.new_item(Ok(value), bytes));
    }

    fn new_item(&self, value: Result<V, Arc<Error>>, bytes: usize) -> Item<V> {
        Item { value, bytes, used_in: Arc::new(self.current_period.load(Relaxed).into()) }
    }

    fn used(&self, item: Item<V>) -> Result<V, Arc<Error>> {
        item.used_in.store(self.current_period.load(Relaxed), Relaxed);
        item.value
    }

    pub(crate) fn remove(&self, key: &K) {
        self.items.remove(key);
    }

    pub(crate) fn clear(&self) {
        self.items.clear();
    }

    /// Returns the value, or runs `load` for it and its bytes. Callers that come meanwhile share that one outcome.
    pub(crate) async fn get_or_load(&self, key: &K, load: impl Future<Output = Result<(V, usize)>>) -> Result<V> {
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
        self.used(item).map_err(|error| error.without_source())
    }

    /// Measures each value again, for values that grow while they are used, and evicts what no longer fits.
    pub(crate) fn measure_again(&self, bytes_of: impl Fn(&V) -> usize) {
        for (key, item) in self.items.iter() {
            if let Ok(bytes) = item.value.as_ref().map(&bytes_of)
                && bytes != item.bytes
            {
                let _ = self.items.replace(key, Item { bytes, ..item }, true);
            }
        }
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
    async fn a_value_that_goes_unused_is_dropped_and_one_in_use_is_kept() {
        let cache = Cache::<u8, u8>::new(100, 1).dropping_unused(Duration::from_secs(60));
        [1, 2].into_iter().for_each(|key| cache.insert(key, key, 1));
        for _ in 0..3 {
            tokio::time::advance(Duration::from_secs(59)).await;
            assert_eq!(cache.get(&1), Some(1));
        }
        assert_eq!(cache.get(&2), None);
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
