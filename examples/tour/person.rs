//! Stands in for the user at their browser.

use crate::{Result, http};

/// Opens the link, types the key, and returns what the page then says.
pub async fn submit(link: &str, key: &str) -> Result<String> {
    send_form(link, ("key", key)).await
}

/// Opens a held call's page, and presses Approve.
pub async fn approve(link: &str) -> Result<String> {
    send_form(link, ("decision", "approve")).await
}

async fn send_form(link: &str, field: (&str, &str)) -> Result<String> {
    let form = http()?.get(link).send().await?.error_for_status()?;
    let cookie = form.headers().get("set-cookie").ok_or("no cookie")?.to_str()?.split(';').take(1).collect::<String>();
    let html = form.text().await?;
    let token = between(&html, "name=\"arc0.form\" value=\"", "\"").ok_or("no form")?;

    let page =
        http()?.post(link).header("cookie", cookie).form(&[("arc0.form", token), field]).send().await?.text().await?;
    let said = between(&page, "role=\"alert\">", "\n").or(between(&page, "<h1>", "</h1>")).ok_or("an empty page")?;
    Ok(said.replace("&#39;", "'"))
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}
