//! Signing in to the pages when the host has no session cookie.

use crate::support::*;

pub async fn world_and_link() -> (World, Url) {
    let world =
        World::bare(|builder, upstream| builder.sign_in_hand_off("/spa?from=arc0").app(notes(&upstream.url))).await;
    let link = world.ann().connect("notes").await.unwrap();
    (world, link.url)
}

/// What the host's page and backend do: the return URL for whoever is signed in there.
pub async fn vouch(world: &World, browser: &Browser, link: &Url, user: &str) -> Url {
    let host_page = browser.get(link.clone()).await.location();
    assert_eq!((host_page.path(), parameter(&host_page, "from").as_str()), ("/spa", "arc0"));
    let challenge = world.sign_in_challenge(&parameter(&host_page, "arc0_challenge")).unwrap();
    assert_eq!(*challenge.project().unwrap(), DEFAULT_PROJECT);
    challenge.confirm(Person::new(user).named("Ann A.")).await.unwrap()
}

#[tokio::test]
async fn the_host_vouches_for_one_page_once() {
    let ((world, link), browser) = (world_and_link().await, Browser::default());
    let back = vouch(&world, &browser, &link, "ann").await;
    assert_eq!(browser.get(back.clone()).await.location(), link);
    assert_eq!(browser.get(back).await.status, 403);
    assert_has(browser.get(link.clone()).await.html, "Ann A.");
    assert_eq!(browser.submit(&link, &[("key", KEY)]).await.status, 200);
    assert!(!world.storage.dump().contains(link.path().rsplit('/').next().unwrap()));

    let other = world.ann().connect("notes").await.unwrap();
    assert_eq!(browser.get(other.url).await.location().path(), "/spa");
}

#[tokio::test]
async fn a_return_url_works_only_in_the_browser_that_began_and_in_time() {
    let ((world, link), browser, other) = (world_and_link().await, Browser::default(), Browser::default());
    let back = vouch(&world, &browser, &link, "ann").await;
    assert_eq!(other.get(back.clone()).await.status, 403);
    assert_eq!(other.get(link.clone()).await.status, 303);
    assert_eq!(other.get(back.clone()).await.status, 403);
    assert_eq!(browser.get(back.as_str().replace("to=%2Fconnect", "to=%2F%2Fevil.test")).await.status, 403);
    world.clock.advance(seconds(120));
    assert_eq!(browser.get(back).await.status, 403);
    assert_eq!(code(world.sign_in_challenge("bm9wZQ")), "invalid_arguments");
}

#[tokio::test]
async fn the_wrong_person_is_refused_and_can_sign_in_again() {
    let ((world, link), browser) = (world_and_link().await, Browser::default());
    for (user, status) in [("bob", 403), ("ann", 200)] {
        browser.get(vouch(&world, &browser, &link, user).await).await;
        assert_eq!(browser.get(link.clone()).await.status, status);
    }
}
