//! `arc0 vault rotate`. It can be stopped at any point: the old keys go last, and running it again finishes.

use arc0_core::{ErrorCode, ExposeSecret, LocalVault, ResealProgress};
use serde_json::json;

use super::Run;
use crate::failure::{Failure, Result};

/// A server may have sealed something with the old key just as it changed.
const ROUNDS: usize = 5;

impl Run {
    pub(super) async fn rotate(&self) -> Result {
        let Some(file) = &self.host.key_file else {
            if self.host.arc0.vault_keys().await?.iter().all(|key| key.active) {
                let hint = "Give every server the keyring `old,new`, then `new,old`, and run this again with that. `openssl rand -base64 32` makes a key.";
                return Err(Failure::new(
                    ErrorCode::InvalidConfig,
                    "The keyring is in ARC0_KEYS, which this command can't change.",
                )
                .hint(hint));
            }
            return self.reseal_and_retire("The old keys can now leave ARC0_KEYS.").await;
        };
        let (_lock, new) = (file.lock()?, LocalVault::generate_key());
        file.replace(&format!("{}\n{}", new.expose_secret(), file.read()?.expose_secret()).into())?;
        if file.opens_other_databases() {
            return self
                .reseal_and_retire(
                    "The old key stays in the keyring, because this home has opened other databases too.",
                )
                .await;
        }
        self.reseal_and_retire("A backup from before needs the keyring that was saved with it.").await?;
        file.replace(&new)
    }

    async fn reseal_and_retire(&self, note: &str) -> Result {
        let (arc0, spinner) = (&self.host.arc0, self.terminal.spinner("Re-sealing"));
        let (mut resealed, mut retired, mut round) = (0, Vec::new(), 1);
        let key = loop {
            let report = |progress: &ResealProgress| {
                spinner
                    .set_message(format!("Re-sealing: {} looked at, {} re-sealed", progress.scanned, progress.resealed))
            };
            let progress = arc0.reseal(report).await?;
            resealed += progress.resealed;
            let retiring = async {
                for key in arc0.vault_keys().await?.into_iter().filter(|key| !key.active) {
                    arc0.retire_key(&key.id).await?;
                    retired.push(key.id);
                }
                Ok::<(), arc0_core::Error>(())
            };
            match retiring.await {
                Ok(()) => break progress.key,
                Err(error) if error.code() == ErrorCode::KeyInUse && round < ROUNDS => round += 1,
                Err(error) => {
                    return Err(Failure::from(error)
                        .hint("Both keys are in the keyring, so everything still works. Run this again to finish."));
                }
            }
        };
        drop(spinner);
        self.terminal.show(json!({ "key": key, "resealed": resealed, "retired": retired }), || {
            format!("Re-sealed {resealed} with the new key, {key}. {note}")
        });
        Ok(())
    }
}
