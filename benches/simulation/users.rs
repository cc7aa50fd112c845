//! A run of its own for users' data: MCP clients sign in and read files, while files are stored and deleted, and users
//! and projects are erased.
//!
//! It checks that a file is read whole, by its owner alone, and never after its deletion, a sign-out or an erasure. At
//! the end, an erasure must have left no trace, nobody else may have lost a file, and expired files must have gone.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use arc0_core::{AuditFilter, storage::*};
use serde_json::json;
use tokio::time::sleep;

use crate::{
    ledger::Actor,
    sign_in::SignedIn,
    steps::Replica,
    world::{ACTORS, Shared, World, names},
};

const STEPS: usize = 60;
/// A line has about 20 bytes, so the last of these takes two chunks.
const LINES: [usize; 3] = [1, 150, 30_000];

/// What arc0 has acknowledged to users.
#[derive(Default)]
pub struct Users {
    pub signed_in: Vec<SignedIn>,
    files: Vec<StoredFile>,
}

#[derive(Clone)]
struct StoredFile {
    owner: Actor,
    id: String,
    /// Every line of the file starts with it, and no other file's does.
    mark: String,
    lines: usize,
}

impl StoredFile {
    fn content(&self) -> String {
        (0..self.lines).map(|line| format!("{} line {line}.\n", self.mark)).collect()
    }

    /// The names of all that must not have ended, for it to be read.
    fn authority(&self) -> Vec<String> {
        erasure_names(self.owner).into_iter().chain([self.id.clone()]).collect()
    }
}

/// The ledger's names for the erasure of an actor, and for that of their project.
pub fn erasure_names(actor: Actor) -> [String; 2] {
    [format!("erasure of {actor}"), format!("erasure of {}", names(actor).0)]
}

impl World {
    pub async fn run_users(seed: u64) -> Arc<Shared> {
        let mut world = Self::start(seed).await;
        for actor in 0..ACTORS {
            world.replicas[0].sign_in(actor).await;
            world.replicas[0].put_file(actor, actor, LINES[0]).await;
        }
        let steps = world.take_steps(seed, STEPS, |replica, number| tokio::spawn(replica.user_step(number))).await;
        while !steps.are_over() {
            sleep(Duration::from_secs(5)).await;
        }
        // A commit that got no answer may still land.
        sleep(Duration::from_secs(45)).await;

        let are_erasures_over = world.skip_until(async || world.records("erasure").await.is_empty()).await;
        world.shared.ledger().check(are_erasures_over, "an erasure was not finished five hours after the last fault");
        world.check_what_was_erased().await;
        world.check_what_was_kept().await;

        world.shared.skip(Duration::from_secs(86_400));
        let have_files_gone = world.skip_until(async || world.records("file").await.is_empty()).await;
        let have_chunks_gone = world.records("file-chunk").await.is_empty();
        world.shared.ledger().check(have_files_gone && have_chunks_gone, "a file or a chunk outlived its expiry");
        world.shared
    }

    /// Moves the clock on, with a pause for the workers each time, until `is_done` or five hours have passed.
    async fn skip_until(&self, is_done: impl AsyncFn() -> bool) -> bool {
        for _ in 0..30 {
            if is_done().await {
                return true;
            }
            sleep(Duration::from_secs(10)).await;
            self.shared.skip(Duration::from_secs(600));
        }
        false
    }

    async fn check_what_was_erased(&self) {
        let (mut records, kinds) = (Vec::new(), self.shared.ledger().kinds_written.clone());
        for kind in kinds {
            records.extend(self.records(&kind).await);
        }
        for actor in 0..ACTORS {
            let (project, user) = names(actor);
            let [user_is_erased, project_is_erased] =
                erasure_names(actor).map(|name| self.shared.ledger().ended.contains(&name));
            let is_trace = |text: &str| project_is_erased || user_is_erased && text.contains(&format!("\"{user}\""));
            let entries = self.shared.storage.audit(project, &AuditFilter::default(), 10_000).await.unwrap();
            let mut ledger = self.shared.ledger();
            for record in records.iter().filter(|record| record.key.project == project) {
                let text = format!("{} {:?}", String::from_utf8_lossy(&record.body), record.lookups);
                let promise = format!("an erasure left a record of the kind {}", record.key.kind);
                ledger.check(!is_trace(&text.replace("user:", "")), &promise);
            }
            for entry in entries {
                let promise = format!("an erasure left the audit entry {}", entry.event);
                ledger.check(!is_trace(&json!(entry).to_string()), &promise);
            }
        }
    }

    async fn check_what_was_kept(&self) {
        let mut files = self.shared.ledger().users.files.clone();
        files.retain(|file| !self.shared.ledger().may_have_ended(&file.authority()));
        for file in files {
            let is_whole = self.replicas[0].get_file(file.owner, &file).await.is_some();
            self.shared.ledger().check(is_whole, "a file that was acknowledged is lost");
        }
    }

    async fn records(&self, kind: &str) -> Vec<Record> {
        self.shared.storage.scan(kind, None, 100_000).await.unwrap()
    }
}

impl Replica {
    async fn user_step(self, number: usize) -> Option<()> {
        let (kind, actor, is_impostor) =
            self.with(|ledger| (ledger.roll(200), ledger.roll(ACTORS), ledger.roll(4) == 0));
        let grant = self.with(|ledger| ledger.pick(|ledger| &ledger.users.signed_in))?;
        let file = self.with(|ledger| ledger.pick(|ledger| &ledger.users.files))?;
        let someone = if is_impostor { actor } else { file.owner };
        match kind {
            0..30 => self.sign_in(actor).await?,
            30..50 => self.refresh(&grant).await?,
            50..60 => self.sign_out(&grant).await,
            60..99 => self.put_file(actor, number, LINES[number % 2]).await?,
            99 => self.while_threads_work(self.put_file(actor, number, LINES[2])).await?,
            100..150 => {
                let is_theirs = |own: &&SignedIn| own.actor == someone;
                let own = self.with(|ledger| ledger.users.signed_in.iter().rfind(is_theirs).cloned())?;
                self.read_over_mcp(if grant.actor == someone { &grant } else { &own }, &file).await;
            }
            150..170 => self.get_file(someone, &file).await?,
            170..184 => {
                self.with(|ledger| (someone == file.owner).then(|| ledger.endings_begun.insert(file.id.clone())));
                self.user(someone).files().delete(&file.id).await.ok()?;
                self.with(|ledger| ledger.check(someone == file.owner, "2: another's file was deleted"));
                self.end(file.id);
            }
            184..194 => self.connect_with_key(actor, number).await?,
            _ => self.erase(actor, kind == 199).await?,
        }
        Some(())
    }

    async fn put_file(&self, owner: Actor, number: usize, lines: usize) -> Option<()> {
        let was_erased = self.with(|ledger| ledger.has_ended(&erasure_names(owner)));
        let mut file = StoredFile { owner, id: String::new(), mark: format!("file {number},"), lines };
        file.id = self.user(owner).files().put("notes.txt", "text/plain", file.content().into_bytes()).await.ok()?.id;
        self.with(|ledger| {
            ledger.check(!was_erased, "3: a file was stored after its owner's erasure");
            ledger.users.files.push(file);
            ledger.count("files stored");
        });
        Some(())
    }

    async fn get_file(&self, reader: Actor, file: &StoredFile) -> Option<()> {
        let had_ended = self.with(|ledger| ledger.has_ended(&file.authority()));
        let bytes = self.user(reader).files().get(&file.id).await.ok()?.bytes().await.ok()?;
        self.with(|ledger| ledger.check(bytes == file.content(), "a file was read with other bytes than were stored"));
        self.note_read(reader, file, had_ended);
        Some(())
    }

    async fn read_over_mcp(&self, grant: &SignedIn, file: &StoredFile) {
        let had_ended = self.with(|ledger| ledger.has_ended(&[grant.authority(), file.authority()].concat()));
        let call = json!({ "name": "read_result", "arguments": { "resultId": file.id, "find": "line 0." } });
        if self.call_tool(&grant.access_token, call).await.to_string().contains(&file.mark) {
            self.note_read(grant.actor, file, had_ended);
        }
    }

    fn note_read(&self, reader: Actor, file: &StoredFile, had_ended: bool) {
        self.with(|ledger| {
            ledger.check(reader == file.owner, "2: another's file was read");
            ledger.check(!had_ended, "3: a file was read after its deletion, a sign-out or an erasure");
            ledger.count("files read");
        });
    }

    async fn erase(&self, actor: Actor, is_whole_project: bool) -> Option<()> {
        let [of_user, of_project] = erasure_names(actor);
        let name = if is_whole_project { of_project } else { of_user };
        self.with(|ledger| ledger.endings_begun.insert(name.clone()));
        if is_whole_project { self.project(actor).erase().await } else { self.user(actor).erase().await }.ok()?;
        self.end(name);
        self.with(|ledger| ledger.count("erasures"));
        Some(())
    }

    /// Runs work that uses arc0's own threads. The paused clock would jump far ahead while they work, so this gives each
    /// tenth of a second a little real time.
    async fn while_threads_work<T>(&self, work: impl Future<Output = Option<T>>) -> Option<T> {
        let slow_the_clock = async {
            while !self.ports.has_stopped.load(Relaxed) {
                std::thread::sleep(Duration::from_micros(200));
                sleep(Duration::from_millis(100)).await;
            }
        };
        tokio::select! {
            done = work => done,
            () = slow_the_clock => None,
        }
    }
}
