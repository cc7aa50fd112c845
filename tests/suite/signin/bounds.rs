//! What a stranger, or one user, can and can't use up.

use super::*;

#[tokio::test]
async fn strangers_who_fail_do_not_stop_a_sign_in() {
    let mut limits = Limits::default();
    limits.failures_per_minute = 1;
    let world = World::with(|builder, _| builder.limits(limits)).await;
    let wrong = Client { url: format!("{}/mcp", world.url), key: "wrong".into(), revision: REVISIONS[0] };
    assert_eq!([wrong.status().await, wrong.status().await], [401, 429]);

    assert_has(Browser::default().send(http().post(&wrong.url)).await.header("www-authenticate"), "resource_metadata");
    let client = Applicant::register(&world.url).await;
    assert_refused(client.redeem("arc0_ac_nothing", &[]).await, "invalid_grant");
    let tokens = client.sign_in(&[]).await;
    world.ann().revoke_key(&world.ann().keys().await.unwrap()[0].id).await.unwrap();
    assert_eq!(client.at("/mcp", &tokens).status().await, 401);
}

#[tokio::test]
async fn one_address_has_a_share_of_each_minutes_registrations() {
    let mut limits = Limits::default();
    limits.registrations_per_minute = 3;
    let address = |request: &http::request::Parts| request.headers.get("x-real-ip")?.to_str().ok()?.parse().ok();
    let world = World::with(|builder, _| builder.limits(limits).client_address(address)).await;
    let from = async |address: &str| {
        answer(
            http()
                .post(format!("{}/oauth/register", world.url))
                .header("x-real-ip", address)
                .json(&json!({ "redirect_uris": [REDIRECT] })),
        )
        .await
        .0
    };
    assert_eq!([from("192.0.2.1").await, from("192.0.2.1").await, from("192.0.2.2").await], [201, 429, 201]);
    world.clock.advance(seconds(60));
    assert_eq!(from("192.0.2.1").await, 201);
}

#[tokio::test]
async fn saved_up_codes_do_not_pass_the_limit_on_clients() {
    let world = World::new().await;
    let (client, mut codes) = (Applicant::register(&world.url).await, Vec::new());
    for _ in 0..20 {
        codes.push(client.code(&[]).await);
    }
    let browser = Browser::of("ann");
    let (url, page) = client.ask(&browser, &[]).await;
    assert_has(browser.post(&url, &page, &ALLOW).await.html, "20 clients that have not come back");

    for number in 0..199 {
        world.ann().personal_token(number.to_string()).await.unwrap();
    }
    assert_eq!([client.redeem(&codes[0], &[]).await.0, client.redeem(&codes[1], &[]).await.0], [200, 400]);
    assert_eq!(world.ann().keys().await.unwrap().len(), 200);
}

#[tokio::test]
async fn a_hand_off_offers_only_the_projects_that_the_host_names() {
    let world = World::bare(|builder, _| builder.sign_in_hand_off("/spa")).await;
    let (client, browser) = (Applicant::register(&world.url).await, Browser::default());
    let (url, page) = client.ask(&browser, &[]).await;
    let challenge = || world.sign_in_challenge(&parameter(&page.location(), "arc0_challenge")).unwrap();
    assert_has(challenge().confirm(Person::new("ann")).await.unwrap_err().message(), "Person::project");

    browser
        .get(
            challenge().confirm(Person::new("ann").project("other", "Other").project("~sign-in", "Odd")).await.unwrap(),
        )
        .await;
    let page = browser.get(url.clone()).await;
    assert_eq!(browser.post(&url, &page, &ALLOW).await.status, 403);
    assert_has(browser.post(&url, &page, &[ALLOW[0], ("project", "~sign-in"), ALLOW[2]]).await.html, "reserved");
    parameter(&browser.post(&url, &page, &[ALLOW[0], ("project", "other"), ALLOW[2]]).await.location(), "code");
}

#[tokio::test]
async fn a_session_is_asked_again_about_the_project_that_was_chosen() {
    struct NotInOther;

    #[async_trait]
    impl SignIn for NotInOther {
        async fn person(
            &self,
            request: &http::request::Parts,
            project: Option<&ProjectId>,
        ) -> Result<Option<Person>, BoxError> {
            Ok(TwoProjects
                .person(request, project)
                .await?
                .filter(|_| project.is_none_or(|project| *project != "other")))
        }

        fn sign_in_url(&self, return_to: &Url) -> String {
            FakeSignIn.sign_in_url(return_to)
        }
    }
    let world = World::bare(|builder, _| builder.sign_in(NotInOther)).await;
    let (client, browser) = (Applicant::register(&world.url).await, Browser::of("ann"));
    let (url, page) = client.ask(&browser, &[]).await;
    assert_eq!(browser.post(&url, &page, &[ALLOW[0], ("project", "other"), ALLOW[2]]).await.status, 403);
}

#[tokio::test]
async fn a_refresh_can_narrow_the_endpoint_and_switching_sign_in_off_ends_every_token() {
    let world = World::new().await;
    let (client, resource) = (Applicant::register(&world.url).await, format!("{}/u/ann", world.url));
    let tokens = client.sign_in(&[]).await;
    let form = [
        ("grant_type", "refresh_token"),
        ("refresh_token", tokens["refresh_token"].as_str().unwrap()),
        ("resource", &resource),
    ];
    let tokens = answer(client.post("token", &form)).await.1;
    assert_eq!([client.at("/u/ann", &tokens).status().await, client.at("/mcp", &tokens).status().await], [200, 401]);

    let (listener, origin) = listen().await;
    serve(
        listener,
        world.replica().sign_in(FakeSignIn).client_sign_in(ClientSignIn::off()).build().await.unwrap().router(),
    );
    assert_eq!(Applicant::known(&format!("{origin}/agents"), "").at("/u/ann", &tokens).status().await, 401);
}

#[tokio::test]
async fn discovery_names_a_user_as_the_client_spelled_them() {
    let world = World::new().await;
    for user in ["ann@example.test", "ann%40example.test"] {
        let url = format!("{}/u/{user}", world.url);
        let refusal = Browser::default().send(http().post(&url)).await;
        let document = refusal.header("www-authenticate").split('"').nth(1).unwrap();
        assert_eq!(answer(http().get(document)).await.1["resource"], url);
    }
}
