//! Writes each of an app file's actions as its own table, so that a catalog can compile one without the others.

use std::collections::HashMap;

use serde::Deserialize;

use super::{Inherited, ParsedFile};
use crate::{
    base::error::{Error, Result},
    connectors::http::declared_action::ActionTable,
    model::catalog::packed::{PARSED_SIZE_FACTOR, PackableActions},
    provider::Provider,
};

/// What an app takes in memory, apart from its actions and their shared arguments.
const APP_BYTES: usize = 8 << 10;

#[derive(Deserialize)]
struct Tables {
    #[serde(default)]
    actions: Vec<toml::Table>,
    #[serde(default)]
    arguments: toml::Table,
}

/// Compiles a file that declares all of its actions.
pub(crate) fn packable_actions(source: &str) -> Result<PackableActions> {
    let parsed = ParsedFile::parse(source)?;
    let shared_arguments = parsed.file.arguments.clone();
    let compiled = parsed.compile(Inherited::default())?;
    let tables: Tables = toml::from_str(source).map_err(|error| Error::config(format!("app file: {error}")))?;
    let by_name = |table: toml::Table| Some((table.get("name")?.as_str()?.trim().to_owned(), table));
    let actions_by_name: HashMap<String, toml::Table> = tables.actions.into_iter().filter_map(by_name).collect();
    let (actions, app) = (compiled.actions(), compiled.app);
    Ok(PackableActions {
        actions,
        write: Box::new(move |action| actions_by_name.get(&action.name).map(ToString::to_string)),
        read: Box::new(move |text| toml::from_str::<ActionTable>(text).ok()?.compile(&shared_arguments, &app).ok()),
        reader_bytes: APP_BYTES + PARSED_SIZE_FACTOR * tables.arguments.to_string().len(),
    })
}

#[cfg(all(test, feature = "apps"))]
mod tests {
    use super::*;
    use crate::{
        connectors::http::HttpApp,
        model::catalog::{Catalog, Entry, outline::Outline},
    };

    #[test]
    fn every_action_of_the_catalogs_files_is_the_same_once_it_is_unpacked() {
        let mut compared = 0;
        for (file, app) in crate::catalog::all().filter_map(|own| Some((own.file, HttpApp::from_toml(own.file).ok()?)))
        {
            let whole = Catalog::new(&app.app(), app.actions()).unwrap();
            let packed = Outline::packed(&app.app(), packable_actions(file).unwrap()).unwrap();
            let described = |catalog: &Catalog| -> Vec<_> {
                let describe = |entry: &std::sync::Arc<Entry>| (entry.policy_name.clone(), entry.action.clone());
                catalog.entries().map(describe).collect()
            };
            assert_eq!(described(&Catalog::open(packed.into(), Default::default())), described(&whole));
            compared += whole.len();
        }
        assert!(compared > 300, "{compared}");
    }
}
