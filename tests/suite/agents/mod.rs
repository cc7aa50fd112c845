//! An agent's work: arguments as models write them, long results, files, slow tools and raw requests.

mod arguments;
mod file_access;
mod file_chunks;
mod file_pages;
mod files;
mod long_results;
mod raw_requests;
mod slow_tools;
mod whole_answer;

use sha2::{Digest, Sha256};

use crate::support::*;

/// A host with the app `shop`, which Ann has connected. It is from `shop.toml`.
async fn shop() -> World {
    shop_with(|builder| builder).await
}

async fn shop_with(customize: impl FnOnce(Builder) -> Builder) -> World {
    let world = World::with(|builder, upstream| {
        customize(builder.app(HttpApp::from_toml(&include_str!("shop.toml").replace("URL", &upstream.url)).unwrap()))
    })
    .await;
    world.connect("shop").await;
    world
}

/// Bytes that are not text.
pub fn binary(length: usize) -> Vec<u8> {
    (0..length).map(|position| (position * 7 % 251) as u8).collect()
}

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Has Ann's agent download these bytes as a PDF from `shop`.
async fn download(world: &World, bytes: Vec<u8>) -> Result<Output> {
    let headers = [("content-type", "application/pdf"), ("content-disposition", "attachment; filename=\"a b.pdf\"")];
    world.upstream.answer(move |_| (headers, bytes.clone()));
    let output = world.call("shop_list_orders", json!({})).await;
    world.upstream.answer(usual);
    output
}

/// Has Ann's agent get this text as a long result from `shop`, and returns its id.
async fn keep_result(world: &World, text: String) -> String {
    world.upstream.answer(move |_| text.clone());
    let outline = world.call("shop_list_orders", json!({})).await.unwrap().json().unwrap();
    outline["resultId"].as_str().unwrap().into()
}
