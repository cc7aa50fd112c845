//! The vectors of each catalog's actions. They are read from storage or computed in the background, and kept in memory
//! by the hash of their texts, so equal catalogs share them.

mod guarded;
mod stored;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::{sync::watch, time::Instant};
use tokio_util::sync::CancellationToken;

pub(crate) use self::stored::CatalogSource;
use self::{
    guarded::{Fault, GuardedEmbedder, RETRY_AFTER},
    stored::VectorLocation,
};
use super::{environment::Environment, records::Store};
use crate::{
    base::{
        cache::Cache,
        error::{Error, ErrorCode, Result},
        ids::ProjectId,
        token::Digest,
    },
    host::Embedder,
    model::catalog::{
        Catalog, ListedAction,
        relevance::{ActionText, vectors::Vector},
    },
};

/// How many actions are embedded in one turn, and stored in one record.
const BATCH_ACTIONS: usize = 64;
const CACHE_BYTES: usize = 128 << 20;
/// How many catalogs may wait for their vectors. One that finds no room is asked for again by its next search.
const MAX_TASKS: usize = 512;
const MAX_TASKS_PER_PROJECT: usize = 32;
/// For how long after a task starts a search waits for it to read vectors that are stored already.
const READ_WAIT: Duration = Duration::from_millis(200);

/// A vector for each entry of a catalog.
pub(crate) type CatalogVectors = Arc<[Vector]>;

pub(crate) struct Embeddings {
    env: Arc<Environment>,
    store: Arc<Store>,
    embedder: GuardedEmbedder,
    stop: CancellationToken,
    ready: Cache<String, CatalogVectors>,
    tasks: Mutex<HashMap<String, EmbeddingTask>>,
    /// Held while a batch is embedded. Waiters get it in order, and each project has at most one of them, so projects
    /// take turns however large their catalogs are.
    turn: tokio::sync::Mutex<()>,
}

/// The work on one catalog.
#[derive(Clone)]
struct EmbeddingTask {
    project: ProjectId,
    /// Shared by the project's tasks. Only its holder waits for [`Embeddings::turn`].
    project_turn: Arc<tokio::sync::Mutex<()>>,
    started: Instant,
    stage: watch::Receiver<TaskStage>,
}

#[derive(Clone)]
enum TaskStage {
    /// It loads the model, and reads what is stored.
    Reading,
    /// This many actions have a vector so far.
    Computing(usize),
    Ended(Result<CatalogVectors, Fault>),
}

impl Embeddings {
    pub(crate) fn new(
        env: Arc<Environment>,
        store: Arc<Store>,
        embedder: Arc<dyn Embedder>,
        stop: CancellationToken,
    ) -> Self {
        let ready = Cache::new(CACHE_BYTES, 1);
        let embedder = GuardedEmbedder::new(embedder, env.limits.embedder_timeout);
        Self { env, store, embedder, stop, ready, tasks: Mutex::default(), turn: Default::default() }
    }

    pub(crate) fn min_similarity(&self) -> f32 {
        self.embedder.min_similarity()
    }

    /// Returns a query's vector, unless the embedder is slow, fails, or gives it other dimensions than the actions'.
    pub(crate) async fn of_query(&self, query: &str, dimensions: usize) -> Option<Vector> {
        self.embedder.embed_query(query, dimensions).await
    }

    /// Starts the work on a catalog's vectors if they are missing. The future gives them if they are in memory or can
    /// be read at once, and never waits for them to be computed.
    pub(crate) fn of_catalog(
        self: &Arc<Self>,
        project: &ProjectId,
        catalog: &Arc<Catalog>,
        source: CatalogSource<'_>,
    ) -> impl Future<Output = Option<CatalogVectors>> + use<> {
        let ready = self.ready.get(catalog.index().digest.as_str());
        let task = if ready.is_none() { self.task_for(project, catalog, source) } else { None };
        async move {
            let Some(EmbeddingTask { mut stage, started, .. }) = task else { return ready };
            let has_read = stage.wait_for(|stage| !matches!(stage, TaskStage::Reading));
            match &*tokio::time::timeout_at(started + READ_WAIT, has_read).await.ok()?.ok()? {
                TaskStage::Ended(outcome) => outcome.clone().ok(),
                _ => None,
            }
        }
    }

    /// Waits until a catalog has its vectors. While any are computed, `report` is told how many actions have one.
    pub(crate) async fn compute(
        self: &Arc<Self>,
        project: &ProjectId,
        catalog: &Arc<Catalog>,
        source: CatalogSource<'_>,
        report: impl Fn(usize),
    ) -> Result<()> {
        if self.ready.get(catalog.index().digest.as_str()).is_some() {
            return Ok(());
        }
        let failed =
            |cause: &str| Error::new(ErrorCode::Unavailable, format!("The search model can't be used: {cause}."));
        let task = self.task_for(project, catalog, source);
        let mut stage = task.ok_or_else(|| failed("too many catalogs are waiting for it"))?.stage;
        loop {
            let now = stage.borrow_and_update().clone();
            match now {
                TaskStage::Reading => {}
                TaskStage::Computing(done) => report(done),
                TaskStage::Ended(outcome) => return outcome.map(drop).map_err(|fault| failed(&fault)),
            }
            stage.changed().await.map_err(|_| failed("its work was stopped"))?;
        }
    }

    /// Returns the task that works on a catalog, which it starts if there is none and there is room for one.
    fn task_for(
        self: &Arc<Self>,
        project: &ProjectId,
        catalog: &Arc<Catalog>,
        source: CatalogSource<'_>,
    ) -> Option<EmbeddingTask> {
        let key = catalog.index().digest.as_str();
        let mut tasks = self.tasks();
        // A task that has panicked could not remove itself.
        tasks.retain(|_, task| task.stage.has_changed().is_ok());
        if let Some(task) = tasks.get(key) {
            return Some(task.clone());
        }
        let of_project: Vec<_> = tasks.values().filter(|task| task.project == *project).collect();
        if tasks.len() >= MAX_TASKS || of_project.len() >= MAX_TASKS_PER_PROJECT {
            return None;
        }
        let project_turn = of_project.first().map(|task| task.project_turn.clone()).unwrap_or_default();
        let (sender, stage) = watch::channel(TaskStage::Reading);
        let task = EmbeddingTask { project: project.clone(), project_turn, started: Instant::now(), stage };
        tasks.insert(key.to_owned(), task.clone());
        drop(tasks);
        let location = VectorLocation::new(project, source);
        let work = self.clone().run(catalog.clone(), location, task.project_turn.clone(), sender);
        self.env.tasks.spawn(self.stop.clone().run_until_cancelled_owned(work));
        Some(task)
    }

    async fn run(
        self: Arc<Self>,
        catalog: Arc<Catalog>,
        location: VectorLocation,
        project_turn: Arc<tokio::sync::Mutex<()>>,
        stage: watch::Sender<TaskStage>,
    ) {
        let key = catalog.index().digest.as_str().to_owned();
        let outcome = self.read_or_embed(&catalog, &location, &project_turn, &stage).await;
        drop(catalog);
        if let Ok(vectors) = &outcome {
            let bytes: usize = vectors.iter().map(|vector| vector.dimensions() + size_of::<Vector>()).sum();
            self.ready.insert(key.clone(), vectors.clone(), key.len() + bytes);
        }
        stage.send_replace(TaskStage::Ended(outcome.clone()));
        if outcome.is_err() {
            // While the task is listed, no search starts another.
            tokio::time::sleep(RETRY_AFTER).await;
        }
        self.tasks().remove(&key);
    }

    /// Storage only saves work here, so a batch that can't be read is computed, and one that can't be written is used.
    async fn read_or_embed(
        &self,
        catalog: &Arc<Catalog>,
        location: &VectorLocation,
        project_turn: &tokio::sync::Mutex<()>,
        stage: &watch::Sender<TaskStage>,
    ) -> Result<CatalogVectors, Fault> {
        let model = self.embedder.model().await?;
        let mut vectors = Vec::new();
        // Making the copy parses a large document's shared schemas. If that thread panics, the original is used.
        let original = catalog.clone();
        let copying = tokio::task::spawn_blocking(move || Arc::new(original.temporary_copy()));
        let catalog = copying.await.unwrap_or_else(|_| catalog.clone());
        let listed: Vec<_> = catalog.listed().collect();
        for batch in listed.chunks(BATCH_ACTIONS) {
            // A store in memory never yields, and a large catalog has hundreds of batches.
            tokio::task::yield_now().await;
            let texts_of = |listed: &ListedAction<'_>| ActionText::of(listed.entry()).to_embed(catalog.app());
            let texts: Vec<String> = batch.iter().flat_map(texts_of).collect();
            let id = Digest::of(&[&*model].into_iter().chain(texts.iter().map(String::as_str)).collect::<Vec<_>>());
            let stored = location.read(&self.env, &self.store, id.as_str()).await.ok().flatten();
            if let Some(stored) = stored.filter(|stored| stored.len() == batch.len()) {
                vectors.extend(stored);
                continue;
            }
            stage.send_replace(TaskStage::Computing(vectors.len()));
            let computed = {
                let _project_turn = project_turn.lock().await;
                let _turn = self.turn.lock().await;
                self.embedder.embed_actions(&texts).await?
            };
            if let Err(error) = location.write(&self.env, &self.store, id.as_str().into(), &computed).await {
                tracing::debug!(%error, "a batch of search vectors was not stored");
            }
            vectors.extend(computed);
        }
        Ok(vectors.into())
    }

    fn tasks(&self) -> MutexGuard<'_, HashMap<String, EmbeddingTask>> {
        self.tasks.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
