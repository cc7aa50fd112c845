//! Lifetimes, on a test clock.

use super::*;
use crate::{
    control::held,
    hand_off::{vouch, world_and_link},
    signin::Applicant,
};

/// `works_after` must hold a second before `limit`, and not from then on.
async fn lasts(what: &str, limit: u64, works_after: impl AsyncFn(std::time::Duration) -> bool) {
    assert!(works_after(seconds(limit - 1)).await, "{what} ends too soon");
    for late in [limit, 365 * 86_400] {
        assert!(!works_after(seconds(late)).await, "{what} works after {late} s");
    }
}

#[tokio::test]
async fn lifetimes() {
    lasts("a hand-off's return URL", 120, async |wait| {
        let ((world, link), browser) = (world_and_link().await, Browser::default());
        let back = vouch(&world, &browser, &link, "ann").await;
        world.clock.advance(wait);
        browser.get(back).await.status == 303
    })
    .await;
    lasts("a hand-off's page", 1_200, async |wait| {
        let ((world, _), browser) = (world_and_link().await, Browser::default());
        world.connect("notes").await;
        let page =
            format!("{}/approvals/{}", world.url, held(world.call("notes_delete_note", json!({ "id": "1" })).await));
        browser.get(vouch(&world, &browser, &page.parse().unwrap(), "ann").await).await;
        world.clock.advance(wait);
        browser.get(page).await.status == 200
    })
    .await;
    lasts("a code", 300, async |wait| {
        let world = World::new().await;
        let client = Applicant::register(&world.url).await;
        let code = client.code(&[]).await;
        world.clock.advance(wait);
        client.redeem(&code, &[]).await.0 == 200
    })
    .await;
    lasts("an approval", 86_400, async |wait| {
        let world = World::new().await;
        world.connect("notes").await;
        let id = held(world.call("notes_delete_note", json!({ "id": "1" })).await);
        world.clock.advance(wait);
        world.ann().approvals().approve(id).await.is_ok_and(|approval| approval.status == ApprovalStatus::Completed)
    })
    .await;
}
