//! The records, with an index for each way that they are read.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    ops::Bound::{Excluded, Included, Unbounded},
    sync::Arc,
};

use arc0_storage::{Expect, OffsetDateTime, Query, Record, RecordKey};

#[derive(Default)]
pub(crate) struct RecordTable {
    by_key: HashMap<RecordKey, Arc<Record>>,
    in_order: BTreeMap<RecordKey, Arc<Record>>,
    /// By id, under a key that has the lookup in place of an id.
    by_lookup: HashMap<RecordKey, BTreeMap<String, Arc<Record>>>,
    /// By kind.
    by_due: HashMap<String, BTreeSet<(OffsetDateTime, RecordKey)>>,
}

impl RecordTable {
    pub(crate) fn found(&self, key: &RecordKey) -> Expect {
        self.by_key.get(key).map(|record| record.version).into()
    }

    pub(crate) fn answer(&self, query: &Query) -> Vec<Record> {
        match query {
            Query::Get(key) => self.by_key.get(key).map_or_else(Vec::new, |record| vec![Record::clone(record)]),
            Query::Lookup { project, kind, lookup, after, limit } => {
                let Some(found) = self.by_lookup.get(&RecordKey::new(project, kind, lookup)) else { return Vec::new() };
                let page = found.range::<str, _>((after.as_deref().map_or(Unbounded, Excluded), Unbounded));
                page.take(*limit).map(|(_, record)| Record::clone(record)).collect()
            }
        }
    }

    pub(crate) fn of_kind<'a>(
        &'a self,
        kind: &'a str,
        after: Option<(&str, &str)>,
    ) -> impl Iterator<Item = &'a Record> + use<'a> {
        let start = after.map_or(Included(RecordKey::new("", kind, "")), |(project, id)| {
            Excluded(RecordKey::new(project, kind, id))
        });
        self.in_order
            .range((start, Unbounded))
            .map(|(_, record)| &**record)
            .take_while(move |record| record.key.kind == kind)
    }

    pub(crate) fn due(&self, kind: &str, now: OffsetDateTime) -> impl Iterator<Item = &Record> {
        let overdue = self.by_due.get(kind).into_iter().flatten().take_while(move |(due, _)| *due <= now);
        overdue.filter_map(|(_, key)| Some(&**self.by_key.get(key)?))
    }

    pub(crate) fn put(&mut self, record: Record) {
        let (key, record) = (record.key.clone(), Arc::new(record));
        self.remove(&key);
        for lookup in &record.lookups {
            let found = self.by_lookup.entry(RecordKey::new(&key.project, &key.kind, lookup)).or_default();
            found.insert(key.id.clone(), record.clone());
        }
        if let Some(due) = record.due {
            self.by_due.entry(key.kind.clone()).or_default().insert((due, key.clone()));
        }
        self.in_order.insert(key.clone(), record.clone());
        self.by_key.insert(key, record);
    }

    pub(crate) fn remove(&mut self, key: &RecordKey) {
        let Some(record) = self.by_key.remove(key) else { return };
        self.in_order.remove(key);
        for lookup in &record.lookups {
            let lookup = RecordKey::new(&key.project, &key.kind, lookup);
            if self.by_lookup.get_mut(&lookup).is_some_and(|ids| ids.remove(&key.id).is_some() && ids.is_empty()) {
                self.by_lookup.remove(&lookup);
            }
        }
        if let (Some(due), Some(queue)) = (record.due, self.by_due.get_mut(&key.kind)) {
            queue.remove(&(due, key.clone()));
        }
    }
}
