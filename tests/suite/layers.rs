//! A folder of `arc0-core` imports only from those before it here. See `docs/architecture.md`.

use std::{fs, path::Path};

const ORDER: &str = "types connection policy approval catalog net storage vault provider host oauth providers engine wire pages signin rest mcp front testing";

#[test]
fn imports_point_down() {
    let folders: Vec<&str> = ORDER.split(' ').collect();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../arc0-core/src");
    assert_eq!(fs::read_dir(&root).unwrap().count(), folders.len() + 1, "a folder has no place in the order");
    for (position, folder) in folders.iter().enumerate() {
        for (file, import) in imports(&root.join(folder)) {
            assert!(!folders[position + 1..].contains(&import.as_str()), "{file} imports from {import}");
        }
    }
}

/// The first name of each path that starts at `crate::`, in each file below `folder`.
fn imports(folder: &Path) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(imports(&path));
            continue;
        }
        let source = fs::read_to_string(&path).unwrap();
        let code: String = source.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        for rest in code.split("crate::").skip(1) {
            let mut depth = 0;
            let outermost = rest.chars().map_while(|c| {
                depth += i32::from(c == '{') - i32::from(c == '}');
                (depth > 0 || c.is_alphanumeric()).then_some(if depth > 1 { ' ' } else { c })
            });
            let names: String = outermost.collect();
            let firsts = names.split(',').filter_map(|path| path.trim_start_matches(['{', ' ']).split("::").next());
            found.extend(firsts.map(|name| (path.display().to_string(), name.to_owned())));
        }
    }
    found
}
