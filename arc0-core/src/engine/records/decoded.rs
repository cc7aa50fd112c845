//! Remembers what records decoded to, for those that are read on every call.

use std::{sync::Arc, time::Duration};

use super::entity::Entity;
use crate::{
    base::{cache::Cache, error::Result},
    storage::{Record, Version},
};

const CAPACITY_BYTES: usize = 32 << 20;
/// A body and its value together take about this many times the body's length.
const SIZE_FACTOR: usize = 3;
/// How long a value that isn't used stays in the cache. It is short, so that an erased record leaves memory within a minute.
const TIME_TO_IDLE: Duration = Duration::from_secs(30);

/// Decodes records, and skips that work for a body that it has just decoded. The record itself must be read from storage
/// each time, so a change holds at once.
pub(crate) struct DecodeCache<T> {
    by_version: Cache<Version, (Arc<[u8]>, Arc<T>)>,
}

impl<T> Default for DecodeCache<T> {
    fn default() -> Self {
        Self { by_version: Cache::new(CAPACITY_BYTES, 512).time_to_idle(TIME_TO_IDLE) }
    }
}

impl<T: Entity> DecodeCache<T> {
    pub(crate) fn decode(&self, Record { key, version, body, .. }: &Record) -> Result<Arc<T>> {
        if let Some((_, value)) = self.by_version.get(version).filter(|(known, _)| **known == **body) {
            return Ok(value);
        }
        let value = Arc::new(T::KIND.decode::<T>(&key.id, body)?);
        // The body is copied because it may be a slice of a driver's much larger buffer.
        self.by_version.insert(*version, (Arc::from(&**body), value.clone()), SIZE_FACTOR * body.len());
        Ok(value)
    }
}
