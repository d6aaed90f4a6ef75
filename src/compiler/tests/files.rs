use std::fs;
use std::path::Path;

use tempfile::TempDir;

use super::error;
use crate::compiler::{Compiled, Source, Trust, compile, compile_built_in};

fn folder<T: AsRef<[u8]>>(files: &[(impl AsRef<Path>, T)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn compile_files(folder: &TempDir, names: &[&str], trust: Trust) -> Result<Compiled, String> {
    let read = |name: &&str| Ok(Source { name: (*name).into(), ..Source::read(&folder.path().join(name))? });
    let sources = names.iter().map(read).collect::<Result<_, _>>();
    sources.and_then(|sources| compile(sources, &[], trust)).map_err(|error| error.to_string())
}

#[test]
fn each_file_is_read_once_and_names_are_shared() {
    let folder = folder(&[
        ("a", "import \"./lib/b\"\nimport \"c\"\ndeny tool $T"),
        ("lib/b", "import \"../c\"\nimport \"d\""),
        ("lib/d", "\ndeny exec"),
        ("c", "table T = [x]"),
    ]);
    let compiled = compile_files(&folder, &["a", "c", "a"], Trust::Full).unwrap();
    assert_eq!(compiled.data.files, ["a", "c", "lib/b", "lib/d"]);
    let origin = compiled.data.rules[1].origin;
    assert_eq!(
        (&compiled.sources[origin.file as usize].text[origin.span.range()], origin.line),
        ("deny exec", 2)
    );
}

#[test]
fn faulty_imports() {
    let folder =
        folder(&[("a", "import b"), ("b", "import a"), ("c", "import no\ndeny tool $T"), ("d", "import .")]);
    let fault = |name| compile_files(&folder, &[name], Trust::Full).unwrap_err();
    assert!(fault("a").starts_with("a:1:8: a cycle of imports: a -> b -> a"));
    assert!(fault("c").starts_with("c:1:8: cannot import `no`") && fault("c").lines().count() == 1);
    assert!(fault("d").contains("it is not a regular file"));
    assert!(fault("e").contains("cannot read this policy"));
    assert!(error("import a").contains("not a file cannot import"));
}

#[test]
fn imports_are_limited_in_number_and_depth() {
    let mut files: Vec<_> = (0..300).map(|n| (format!("{n}"), String::new())).collect();
    files.extend(
        (0..40)
            .map(|n| (format!("deep{n}"), format!("import {}{}", if n < 39 { "deep" } else { "" }, n + 1))),
    );
    files.push(("wide".into(), (0..300).map(|n| format!("import {n}\n")).collect()));
    let folder = folder(&files);
    assert!(compile_files(&folder, &["wide"], Trust::Full).unwrap_err().contains("at most 256 files"));
    assert!(
        compile_files(&folder, &["deep0"], Trust::Full)
            .unwrap_err()
            .contains("imports may be nested at most 32")
    );
    assert_eq!(compile_files(&folder, &["deep8"], Trust::Full).unwrap().sources.len(), 33);
}

#[cfg(unix)]
#[test]
fn an_untrusted_layer_stays_in_its_folder() {
    let folder = folder(&[
        ("in/a", "import b"),
        ("in/b", ""),
        ("in/up", "import ../in2"),
        ("in/via", "import link"),
        ("in2", "private"),
    ]);
    let inside = folder.path().join("in");
    std::os::unix::fs::symlink("../in2", inside.join("link")).unwrap();
    let untrusted = |name| compile_files(&folder, &[name], Trust::Untrusted { folder: &inside });
    assert_eq!(untrusted("in/a").unwrap().sources.len(), 2);
    for name in ["in/up", "in/via", "in/link"] {
        let fault = untrusted(name).unwrap_err();
        assert!(fault.contains("must stay inside") && !fault.contains("`private`"), "{fault}");
    }
}

#[test]
fn encodings_give_the_same_text() {
    let text = "fence ./café";
    let wide =
        |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect::<Vec<u8>>();
    let marked = format!("\u{FEFF}{text}");
    let read =
        |bytes: Vec<u8>| Source::read(&folder(&[("p", bytes)]).path().join("p")).map_err(|e| e.to_string());
    for bytes in [
        marked.clone().into(),
        wide(&marked, u16::to_le_bytes),
        wide(&marked, u16::to_be_bytes),
        wide(text, u16::to_le_bytes),
    ] {
        assert_eq!(read(bytes).unwrap().text, text);
    }
    assert!(read(b"\n# caf\xE9".into()).unwrap_err().contains("line 2 is not valid UTF-8"));
    assert!(read(b"\xFF\xFEa".into()).unwrap_err().contains("not valid UTF-16"));
    assert!(read(vec![b' '; (4 << 20) + 1]).unwrap_err().contains("at most 4 MiB"));
}

#[test]
fn the_built_in_layer_hides_its_own_tables_and_leaves_out_the_starter() {
    let folder = folder(&[
        ("shared.policy", "table SHARED = [a]"),
        ("starter.policy", "deny exec"),
        ("commands/find.policy", "table PRIVATE = [b]\ntable FIND_MUTATING_PREDICATES = [$PRIVATE]"),
        ("notes.md", "not a policy"),
    ]);
    let data = compile_built_in(folder.path()).unwrap().data;
    assert_eq!(data.files, ["rules/commands/find.policy", "rules/shared.policy"]);
    assert_eq!(
        data.tables.iter().map(|table| table.name.as_str()).collect::<Vec<_>>(),
        ["FIND_MUTATING_PREDICATES", "SHARED"]
    );
}
