//! The licences of the crates inside the binary, which travel with it.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::build;

/// Every crate and its licence, then each distinct licence text once.
pub(crate) fn third_party(shell: &Shell, cuda: bool) -> Result<String> {
    let features = cuda.then_some("--features=rdaq/cuda");
    let tree = cmd!(
        shell,
        "cargo tree --locked -p rdaq -e normal,no-proc-macro --prefix none {features...}"
    );
    let linked = tree.read()?;
    let metadata =
        build::metadata(shell, &["--all-features", "--filter-platform", &build::host(shell)?])?;

    let mut notices = "rdaq contains these crates.\n\n".to_owned();
    let mut users_of_text = BTreeMap::<String, Vec<String>>::new();
    for package in metadata["packages"].as_array().into_iter().flatten() {
        let field = |key: &str| package[key].as_str().unwrap_or_default();
        let name = format!("{} v{}", field("name"), field("version"));
        if package["source"].is_null() || !linked.lines().any(|line| line.starts_with(&name)) {
            continue;
        }
        notices += &format!("{name}: {} {}\n", field("license"), field("repository"));
        for file in shell.read_dir(Path::new(field("manifest_path")).with_file_name(""))? {
            let file_name = file.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
            if ["LICEN", "COPYING", "NOTICE"].iter().any(|it| file_name.starts_with(it))
                && let Ok(text) = shell.read_file(&file)
            {
                users_of_text.entry(text).or_default().push(name.clone());
            }
        }
    }
    for (text, users) in users_of_text {
        notices += &format!("\n{:=<80}\n{}\n\n{text}", "", users.join(", "));
    }
    Ok(notices)
}
