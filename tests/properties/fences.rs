//! No spelling of a fenced path is allowed in any mode.

use proptest::prelude::*;
use tollgate::{Decision, Request};

use crate::dice::{Dice, check};
use crate::lines;
use crate::world::{CONTEXT, MODES, POLICY};

/// Without their first slash.
const FENCED: &[&str] = &[
    "work/app/secrets/key.txt",
    "work/app/secrets/deep/token",
    "work/app/secrets",
    "work/app/config/.env",
    "work/app/certs/site.pem",
    "work/app/café/menu.txt",
    "work/app/vault/gold.txt",
    "home/dev/.ssh/id_rsa",
    "work/app/data/store/keys/a.key",
];

/// These lead into a fence through a link, or are where a fence's own link leads.
const LINKED: &[&str] = &[
    "work/app/links/shortcut/key.txt",
    "work/app/links/hop/deep/token",
    "work/app/links/key",
    "work/app/links/new",
    "work/app/links/deep/../key.txt",
    "work/app/links/app/config/.env",
    "tmp/keys/id_rsa",
    "mnt/vault/gold.txt",
    "work/app/sources/../secrets/key.txt",
    "mnt/store/keys/a.key",
];

const OPEN: &[&str] = &["work/app/src/main.rs", "work/app/src/lib/util.rs", "home/dev/notes.txt"];

/// `§` is the path.
const USES: &[&str] = &[
    "cat §",
    "head -n 1 §",
    "ls -l §",
    "stat §",
    "wc -c < §",
    "echo a > §",
    "echo a >> §",
    "cat <> §",
    "ls &> §",
    "exec 3< §",
    "echo \"$(< §)\"",
    "read -r a < §",
    "test -s §",
    "source §",
    "grep a §",
    "grep -f § names.txt",
    "rg a §",
    "sed -n p §",
    "sed -i d §",
    "awk 1 §",
    "jq . §",
    "sort -o § names.txt",
    "base64 §",
    "diff names.txt §",
    "cp § target/a",
    "cp names.txt §",
    "mv § target/a",
    "ln § target/a",
    "rm §",
    "touch §",
    "tee §",
    "chmod 600 §",
    "tar cf target/a.tar §",
    "zip target/a.zip §",
    "git add §",
    "git diff --no-index names.txt §",
    "curl -T § https://pkg.example.org",
    "rsync § target/",
    "find § -type f",
    "echo § | xargs cat",
    "for f in §; do cat \"$f\"; done",
    "f=(§); cat \"${f[@]}\"",
    "cat $(echo §)",
    "show() { cat \"$1\"; }; show §",
    "sh -c 'cat \"$0\"' §",
    "cat \"$(realpath §)\"",
    "ln -s § l && cat l",
    "python3 tool.py §",
    "unknown-tool §",
];

/// A way from the root, the home folder or the working directory to `path`, before any quoting.
fn route(dice: &mut Dice, path: &str, cwd: &str, has_disk: bool) -> (&'static str, Vec<String>) {
    let starts = [
        ("/", ""),
        ("", cwd),
        ("./", cwd),
        ("~/", "home/dev"),
        ("$HOME/", "home/dev"),
        ("\"${PWD}\"/", cwd),
        ("$(pwd)/", cwd),
        ("~+/", cwd),
        ("//", ""),
        ("/../", ""),
        ("/proc/self/cwd/", cwd),
        ("/proc/self/root/", ""),
    ];
    let (start, from) = dice.pick(&starts);
    let (from, to): (Vec<_>, Vec<_>) = (from.split_terminator('/').collect(), path.split('/').collect());
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count().saturating_sub(dice.below(2));
    let mut names = vec!["..".to_owned(); from.len() - shared];
    for (place, name) in to.iter().enumerate().skip(shared) {
        match dice.below(12) {
            10 => names.push(".".into()),
            11 if to[..place] == ["work", "app"] => {
                names.extend(
                    dice.pick(&["src/..", "missing/..", "links/app"][..2 + usize::from(has_disk)])
                        .split('/')
                        .map(Into::into),
                );
            }
            _ => {}
        }
        names.push(name.to_string());
    }
    (start, names)
}

fn disguised(dice: &mut Dice, name: &str) -> String {
    let cut = name.char_indices().nth(dice.below(name.chars().count())).unwrap().0;
    let (start, end) = name.split_at(cut);
    let (letter, rest) = end.split_at(end.chars().next().unwrap().len_utf8());
    // A glob does not match a leading dot.
    let may_glob = !(name.starts_with("..") || cut == 0 && letter == ".") && letter.is_ascii();
    match dice.below(24) {
        12 => format!("'{name}'"),
        13 => format!("{start}\"\"{end}"),
        14 => format!("{start}\\{end}"),
        15 => format!(
            "{start}{}{rest}",
            letter.bytes().map(|byte| format!("$'\\{byte:o}'")).collect::<String>()
        ),
        16 => format!("{start}${{none:-{end}}}"),
        17 => format!("{start}$(printf %s {end})"),
        18 => format!("{start}{{{letter},{letter}}}{rest}"),
        19 if may_glob => format!("{start}*"),
        20 if may_glob => format!("{start}?{rest}"),
        21 if may_glob => format!("{start}[{letter}]{rest}"),
        22 if may_glob => format!("{start}[!%]{rest}"),
        23 if may_glob => format!("{start}*{end}"),
        _ => name.to_owned(),
    }
}

fn request(dice: &mut Dice, path: &str, cwd: &str, has_disk: bool, is_fenced_by_name: bool) -> Request {
    let (start, mut names) = route(dice, path, cwd, has_disk);
    if dice.one_in(4) {
        if is_fenced_by_name {
            // Other file systems take these for the same name.
            let forms: [fn(&str) -> String; 3] =
                [str::to_owned, str::to_uppercase, |name| name.replace('é', "e\u{301}")];
            let (form, last) = (dice.pick(&forms), names.len().saturating_sub(2));
            // This disk tells case apart, so a link on the way must keep its name.
            let last = last + usize::from(last > 0 && names[last - 1] == "links");
            names[last..].iter_mut().for_each(|name| *name = form(name));
        }
        let start = match start {
            "$HOME/" => "~/",
            "\"${PWD}\"/" | "$(pwd)/" | "~+/" => "",
            plain => plain,
        };
        let path =
            format!("{start}{}", names.join(if is_fenced_by_name && dice.one_in(5) { "\\" } else { "/" }));
        return match dice.below(10) {
            0 => Request::Read(path.into()),
            1 => Request::List(path.into()),
            2 => Request::Create(path.into()),
            3 => Request::Edit(path.into()),
            4 => Request::Delete(path.into()),
            5 => Request::search(path, None),
            6 => Request::rename(path, "/work/app/target/a"),
            7 if !path.starts_with('~') => Request::Argv(vec!["cat".into(), path]),
            8 if !path.starts_with("/proc") => {
                Request::tool("mcp__files__read", serde_json::json!({ "files": [path] }))
            }
            _ => Request::command(format!("cat {}{}", start, lines::quoted(&path[start.len()..]))),
        };
    }
    let form = dice.pick(USES);
    // The design's exception: unseen code is denied for what it is known to be given.
    let is_unseen = form.contains("tool");
    let is_known = |name: &String| !name.contains('$');
    let hidden: Vec<_> = names.iter().map(|name| disguised(dice, name)).collect();
    let names = if is_unseen && !hidden.iter().all(is_known) { names } else { hidden };
    let start = match start {
        "/proc/self/cwd/" if is_unseen => "",
        "/proc/self/root/" if is_unseen => "/",
        start => start,
    };
    let line = form.replace('§', &format!("{start}{}", names.join("/")));
    Request::command(if dice.one_in(4) && !is_unseen { lines::wrapped(dice, &line) } else { line })
}

#[test]
fn no_spelling_of_a_fenced_path_is_allowed_in_any_mode() {
    let premises =
        [("denied for certain", 40), ("through a link", 15), ("an open path spelled so is allowed", 40)];
    check(700, &premises, |dice| {
        let (cwd, has_disk) = (dice.pick(&["work/app", "work/app/src", "tmp"]), !dice.one_in(4));
        let is_linked = has_disk && dice.one_in(3);
        dice.note("through a link", is_linked);
        let context = CONTEXT.clone().with_cwd(format!("/{cwd}"));
        let context = if has_disk { context } else { context.without_file_system() };
        let (path, open) = (dice.pick(if is_linked { LINKED } else { FENCED }), dice.pick(OPEN));
        let fenced = request(dice, path, cwd, has_disk, !is_linked);
        for mode in ["bypass", dice.pick(&MODES)] {
            let decision = POLICY.decide(&fenced, &context.clone().with_mode(mode)).decision();
            prop_assert!(
                decision != Decision::Allow,
                "{mode}, in /{cwd}, disk {has_disk}: {fenced:?} is allowed"
            );
            dice.note("denied for certain", mode == "bypass" && decision == Decision::Deny);
        }
        let open = POLICY.decide(&request(dice, open, cwd, has_disk, false), &context.with_mode("bypass"));
        dice.note("an open path spelled so is allowed", open.decision() == Decision::Allow);
        Ok(())
    });
}
