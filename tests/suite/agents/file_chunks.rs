//! Files take turns to send their chunks to the storage.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::Instant;

use super::*;

const COMMIT_TIME: Duration = Duration::from_millis(100);

/// Gives each commit of a chunk the delay that `next` returns.
fn delay_chunks(world: &World, mut next: impl FnMut() -> Duration + Send + 'static) {
    world.storage.on_commit(move |commit| {
        commit.writes.iter().any(|write| write.key().kind == "file-chunk").then(|| Fault::Slow(next()))
    });
}

/// Stores a file of one chunk, which is too large to be sent together with another.
async fn put(user: &User) -> String {
    user.files().put("a", "", binary(300_000)).await.unwrap().id
}

async fn delete(user: &User, id: &str) {
    user.agent("bot").call("manage_files", json!({ "operation": "delete", "file": id })).await.unwrap();
}

/// Returns how long `user` takes to delete a file, on a paused clock, just after each of `others` has begun to delete one.
async fn time_to_delete_after(
    world: &World,
    others: &[User],
    user: &User,
    mut delays: impl Iterator<Item = Duration> + Send + 'static,
) -> Duration {
    let (ids, id) = (join_all(others.iter().map(put)).await, put(user).await);
    delay_chunks(world, move || delays.next().unwrap());
    tokio::time::pause();
    let timed = async {
        tokio::time::sleep(COMMIT_TIME / 2).await;
        let began = Instant::now();
        delete(user, &id).await;
        began.elapsed()
    };
    let deleting = others.iter().zip(&ids).map(|(other, id)| delete(other, id));
    tokio::join!(join_all(deleting), timed).1
}

#[tokio::test]
async fn files_that_are_stored_or_deleted_at_once_send_the_storage_one_chunk_at_a_time() {
    let world = shop().await;
    let (began, beginnings) = std::sync::mpsc::channel();
    delay_chunks(&world, move || {
        began.send(Instant::now()).unwrap();
        COMMIT_TIME
    });
    let put_and_delete = async |name| delete(&world.user(name), &put(&world.user(name)).await).await;
    tokio::join!(put_and_delete("ann"), put_and_delete("bob"), put_and_delete("cy"));
    let beginnings: Vec<_> = beginnings.try_iter().collect();
    assert_eq!(beginnings.len(), 6);
    assert!(beginnings.windows(2).all(|pair| pair[1] - pair[0] >= COMMIT_TIME), "{beginnings:?}");
}

#[tokio::test]
async fn a_user_waits_for_one_chunk_of_another_user_who_has_many() {
    let world = shop().await;
    let took =
        time_to_delete_after(&world, &vec![world.ann(); 6], &world.user("bob"), std::iter::repeat(COMMIT_TIME)).await;
    assert!(took < 2 * COMMIT_TIME, "{took:?}");
}

#[tokio::test]
async fn a_project_waits_for_eight_chunks_of_another_project_that_has_many_users() {
    let world = shop().await;
    let others: Vec<_> = (0..12).map(|number| world.user(format!("user-{number}"))).collect();
    let took =
        time_to_delete_after(&world, &others, &world.project("other").user("bob"), std::iter::repeat(COMMIT_TIME))
            .await;
    assert!(took < 9 * COMMIT_TIME, "{took:?}");
}

#[tokio::test]
async fn a_commit_that_stalls_holds_up_other_files_for_a_second() {
    let world = shop().await;
    let delays = [Duration::from_secs(9), Duration::ZERO].into_iter();
    let took = time_to_delete_after(&world, &[world.ann()], &world.user("bob"), delays).await;
    assert!(took < Duration::from_secs(1), "{took:?}");
}
