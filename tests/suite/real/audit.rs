//! What the dashboard shows in Chromium of held calls, of a policy that two admins edit, and of revocations.

use super::{
    process::{Chromium, node},
    servers::{Home, free_port},
};
use crate::{
    command::{Cli, audit::give_up_revoking},
    support::*,
};

async fn go_to(browser: &mut Chromium, page: &str) -> String {
    browser.text_after("click", format!("nav >> text={page}")).await
}

#[tokio::test]
#[ignore = "needs real servers and clients: tests/real/run"]
async fn text_that_back_restores_is_saved_on_the_revision_that_it_was_loaded_from() {
    let ((cli, _upstream), mut browser) = (Cli::with_notes().await, Chromium::start());
    let _served = cli.serve().await;
    let rule = |name: &str, decision: &str, action: &str| {
        format!("[[rules]]\nname = \"{name}\"\ndecision = \"{decision}\"\nactions = [\"{action}\"]\n")
    };
    browser.step("open", cli.link("--admin").await).await;
    go_to(&mut browser, "Policy").await;
    browser.step("fill", ["[name=policy]", &rule("mine", "ask", "notes_create_note")].as_slice()).await;
    go_to(&mut browser, "Audit").await;
    let theirs = rule("theirs", "deny", "notes_delete_note") + &rule("later", "deny", "crm_send_invite");
    cli.piped("policy set - --user kim", Some(&theirs)).await.ok();

    browser.step("back", "").await;
    let page = browser.text_after("click", "[value=save]").await;
    assert!(page.contains("nothing was saved") && page.contains("name = \"theirs\""), "{page}");
    assert_has(cli.text("policy show").await, "theirs");
    browser.step("fill", ["[name=raised_action]", "notes_list_notes"].as_slice()).await;
    browser.step("screenshot", "policy-overtaken").await;
    assert_has(browser.text_after("press", "Enter").await, "raised by an admin");

    // Having been shown the other policy, the admin can replace it, and the typed text is still there to do that.
    assert_has(browser.text_after("click", "[value=save]").await, "Saved.");
    assert_eq!(strings(&cli.json("policy show").await["rules"], "name"), ["mine"]);

    for (text, decision) in [("one", "approve"), ("two", "deny")] {
        cli.fails(1, &format!(r#"call notes_create_note '{{"text": "{text}"}}'"#)).await;
        let id = cli.json("approvals").await["approvals"][0]["approvalId"].take();
        cli.text(&format!("approvals {decision} {}", id.as_str().unwrap())).await;
    }
    assert_has(go_to(&mut browser, "Audit").await, "Calls that ran\n1\nRefusals\n0\nErrors\n0\nDenied\n1");
    browser.step("screenshot", "audit-stories").await;
}

#[tokio::test]
#[ignore = "needs real servers and clients: tests/real/run"]
async fn a_revocation_that_the_server_refuses_stays_in_view_and_a_confirmed_one_does_not() {
    let (cli, home, port) = (Cli::new(), Home::new(), free_port());
    let (served, issuer) = (cli.serve().await, format!("http://127.0.0.1:{port}"));
    let redirect = format!("{}/oauth/callback/oidc", served.url);
    let _provider = home.serve(node("oidc.mjs").args([port.to_string(), redirect]), port).await;
    cli.write("oidc.toml", super::oauth::OIDC_APP.replace("URL", &issuer));
    cli.text("app add oidc.toml").await;

    let (replica, clock) = cli.replica().await;
    let set_secret = async |secret: &str| {
        replica.project(DEFAULT_PROJECT).set_oauth_client("oidc", OAuthClient::new("host", secret)).await.unwrap();
    };

    for (user, is_refused) in [("ann", false), ("bob", true)] {
        set_secret("a+b secret/=").await;
        let mut browser = Chromium::start();
        browser.step("open", cli.link(&format!("--user {user}")).await).await;
        browser.step("until", "nav").await;
        browser.step("click", "header .primary").await;
        browser.step("click", "a[href$='/connect/oidc']").await;
        browser.step("click", "main [value=connect]").await;
        browser.step("click", "button").await;
        browser.step("fill", ["[name=login]", user].as_slice()).await;
        browser.step("fill", ["[name=password]", "any"].as_slice()).await;
        browser.step("click", "button").await;
        browser.step("click", "button").await;
        let address =
            browser.step("until", "[value=disconnect]").await["url"].as_str().unwrap().parse::<Url>().unwrap();
        let state = http().get(format!("{issuer}/test/state")).send().await.unwrap().json::<Value>().await.unwrap();
        let token = state["latest"]["access_token"].as_str().unwrap();
        let is_live =
            async || http().get(format!("{issuer}/me")).bearer_auth(token).send().await.unwrap().status() == 200;
        assert!(is_live().await);

        if is_refused {
            // The server now answers the revocation with `invalid_client`.
            set_secret("a mistake").await;
        }
        browser.step("click", "[value=disconnect]").await;
        let log = format!("audit --user {user}");
        let first_answer = if is_refused { "revocation.attempted" } else { "connection.revoked" };
        eventually(async || cli.text(&log).await.contains(first_answer)).await;
        // Opens the list of connections by its address. The current page reloads itself until the revocation ends, and
        // a "click" step could mistake that reload for the page that the link leads to.
        let page = browser.text_after("open in a new tab", address.join("../connections").unwrap().as_str()).await;
        assert_eq!((page.contains("keeps trying"), is_live().await), (is_refused, is_refused), "{page}");
        if !is_refused {
            assert!(!page.contains("may still have access"), "{page}");
            assert_has(go_to(&mut browser, "Audit").await, "connection.revoked\tok");
            continue;
        }

        give_up_revoking(&replica.user(user), &replica, &clock).await;
        let page = go_to(&mut browser, "Audit").await;
        assert!(page.contains("connection.revoked\tfailed") && page.contains("may still work"), "{page}");
        assert_has(go_to(&mut browser, "Connections").await, "Remove the access in that account's settings");
        browser.step("screenshot", "revocation-refused").await;
        let (admin, ann) = (cli.visitor("--admin --user sam").await, cli.visitor("--user ann").await);
        let views = async || {
            let pages = [admin.get("").await, admin.get("/user?id=bob").await, ann.get("").await].map(|page| page.html);
            let lists = [cli.text("connections").await, cli.text("connections --user bob").await];
            pages.iter().chain(&lists).map(|view| view.contains("may still have access")).collect::<Vec<_>>()
        };
        assert_eq!((views().await, is_live().await), (vec![true, true, false, true, true], true));
        assert!(!browser.text_after("click", "[value=dismiss]").await.contains("may still have access"));
        assert_eq!(views().await, [false; 5]);
    }
}
