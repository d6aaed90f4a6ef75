//! Policies and folders of a chosen size. `peers/` shares this file.

use std::path::Path;
use std::process::Command;
use std::{fs, io};

/// Rules of every kind, most of them about the programs and folders that agents use most, so that an
/// index by program or by first folder alone would not keep them apart.
pub fn policy(rules: usize, fences: usize) -> String {
    let rule = |n: usize| match n % 10 {
        0 => format!("deny run git push \"release-{n}\"\n"),
        1 => format!("ask run git checkout \"frozen-{n}\"\n"),
        2 => format!("allow run make \"target-{n}\"\n"),
        3 => format!("deny run kubectl --context \"cluster-{n}\" when change\n"),
        4 => format!("deny run tool-{n} destroy\n"),
        5 => format!("allow run script-{n}\n"),
        6 => format!("deny write \"./src/generated-{n}\"\n"),
        7 => format!("allow write \"./build/out-{n}\"\n"),
        8 => format!("allow network \"host-{n}.example.com\"\n"),
        _ => format!("deny tool \"mcp__server{n}__delete\"\n"),
    };
    let fence = |n: usize| match n % 3 {
        0 => format!("fence \"~/.vault-{n}\"\n"),
        1 => format!("fence \"./private/team-{n}\"\n"),
        _ => format!("fence \"/srv/keys-{n}\"\n"),
    };
    (0..rules).map(rule).chain((0..fences).map(fence)).collect()
}

/// Fills `home` with a key and a small repository named `project`.
pub fn home(home: &Path) -> io::Result<()> {
    let files = ".ssh/id_rsa project/.git/HEAD project/.gitignore project/Cargo.toml project/README.md \
        project/data.csv project/docs/guide.md project/package.json project/secrets/token.txt \
        project/src/lib.rs project/src/main.rs";
    for file in files.split(' ').map(|file| home.join(file)) {
        fs::create_dir_all(file.parent().unwrap_or(home))?;
        fs::write(file, "text\n")?;
    }
    Ok(())
}

/// Makes 100 folders in `root/packages`, each with 1,000 empty files in folders of this many.
pub fn repository(root: &Path, files_in_folder: usize) -> io::Result<()> {
    let modules = |package| (0..1000 / files_in_folder).map(move |module| (package, module));
    for (package, module) in (0..100).flat_map(modules) {
        let folder = root.join(format!("packages/p{package}/m{module}"));
        fs::create_dir_all(&folder)?;
        (0..files_in_folder).try_for_each(|file| fs::write(folder.join(format!("f{file}.rs")), ""))?;
    }
    Ok(())
}

/// Makes `root` a git repository that tracks all that is not `ignored`. Each part holds 100,000 files.
pub fn git_repository(root: &Path, parts: &[&str], ignored: &str) -> io::Result<()> {
    parts.iter().try_for_each(|part| repository(&root.join(part), 20))?;
    fs::write(root.join(".gitignore"), ignored)?;
    for words in [["init", "--quiet"], ["add", "--all"]] {
        let mut git = Command::new("git");
        if !git.env("GIT_CONFIG_GLOBAL", "/dev/null").current_dir(root).args(words).status()?.success() {
            return Err(io::Error::other(format!("git {} failed", words[0])));
        }
    }
    Ok(())
}
