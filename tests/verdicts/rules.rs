//! What rules and modes match.

use tollgate::Policy;

use crate::home::Home;

#[test]
fn run_patterns_match_by_meaning() {
    Home::new("deny run rm -rf\ndeny run npm install\ndeny run chmod '777'\ndeny run frobnicate wipe --all")
        .denies(
            "bypass",
            &[
                "rm -fr x",
                "rm x -R --force",
                "rm --rec --forc x",
                "npm i left-pad",
                "npx npm@12 install",
                "chmod 777 x",
                "frobnicate --all x wipe",
            ],
        )
        .asks("bypass", &["rm -r $X", "frobnicate wipe $X"])
        .allows("bypass", &["rm -r x", "rm -r -- -f", "npm test", "frobnicate wipe"]);
}

#[test]
fn an_exception_must_hold_for_every_occurrence() {
    Home::new("allow destroy\nask run helm when change except --namespace sandbox\ndeny run rm except \"*.tmp\"\ndeny run git except [status, log]")
        .allows("bypass", &["helm uninstall a -n sandbox", "helm list -n prod", "rm a.tmp b.tmp", "git status"])
        .asks("bypass", &["helm uninstall a", "helm uninstall a -n sandbox -n prod", "helm uninstall a -n Sandbox", "helm uninstall a -n \"$X\""])
        .denies("bypass", &["rm a.tmp b", "git commit"]);
}

#[test]
fn an_allow_does_not_stretch() {
    Home::new("allow run make test\nallow run sed\nallow run sort -o\nallow run frobnicate build\nallow run timeout\nallow run git push except --force")
        .allows("default", &["make test", "sort -o out in", "frobnicate build --all", "git push origin x", "timeout 1 ls"])
        .asks("default", &["make all test", "sed -i s/a/b/ f", "frobnicate x build", "./frobnicate build", "timeout 1 touch x", "git push -f", "git push $X", "make test > f"]);
}

#[test]
fn an_allowed_path_holds_for_its_exact_case_and_where_it_leads() {
    let home = Home::new("allow write \"./src\" except \"./src/gen\"");
    home.link("project/src/out", "../../notes");
    home.allows("default", &["touch src/a", "sed -i s/a/b/ src/*.rs"]).asks(
        "default",
        &[
            "touch SRC/a",
            "touch src/out/a",
            "touch src/*/todo.txt",
            "touch src/GEN/a",
            "chmod -R 700 src",
            "touch src/$X",
        ],
    );
}

#[test]
fn names_match_by_prefix_and_suffix() {
    Home::new("deny network \"*.example.com\", \"10.0.0.1\"\nallow env \"APP_*\"\ndeny env APP_KEY")
        .denies("bypass", &["curl https://A.b.Example.com.:8/", "ssh me@10.0.0.1", "APP_KEY=1 ls"])
        .denies("bypass", &["curl http://167772161/"])
        .allows("default", &["APP_X=1 ls"])
        .allows("bypass", &["curl https://example.com.org/"]);
}

#[test]
fn the_index_finds_a_rule_among_many() {
    let rules = (0..200).map(|n| {
        format!(
            "deny run git push b{n}\ndeny run kubectl --context c{n}\nfence \"./d{n}/x\", \"**/*.e{n}\"\n"
        )
    });
    Home::new(&rules.collect::<String>())
        .denies(
            "bypass",
            &["git push origin HEAD:b77", "kubectl get pods --context=c5", "cat d199/x/y", "cat a/b.c.E7"],
        )
        .asks("bypass", &["git push origin \"b$X\"", "kubectl get pods"])
        .allows("bypass", &["git push origin b200", "kubectl get pods --context c", "cat d199/y"]);
}

#[test]
fn a_later_spec_cannot_talk_a_program_out_of_an_earlier_rule() {
    let later = "command frobnicate {}\nextend command git { command hello {} }";
    Home::new(later).allows("plan", &["frobnicate", "git hello"]);
    Home::with(Policy::builder().text("first", "deny exec").text("later", later).build().unwrap())
        .denies("bypass", &["frobnicate", "git hello"]);
}

#[test]
fn modes_inherit_and_a_child_may_replace_otherwise() {
    Home::new("mode strict extends default { otherwise deny }\nmode loose extends strict { otherwise allow }\nallow run make")
        .denies("strict", &["touch x"])
        .allows("strict", &["ls", "make"])
        .allows("loose", &["touch x"])
        .denies("plan", &["make"])
        .denies("no_such_mode", &["ls", ""]);
}

#[test]
fn an_ask_rule_about_a_call_comes_before_otherwise_deny() {
    let policy = "mode strict extends default { otherwise deny }\nask run git commit\nask run git push main";
    Home::new(policy)
        .asks("strict", &["git commit -m a", "git push origin main"])
        .denies("strict", &["git push", "git commit -m a > log", "git commit -m a; touch x"]);
    let later = Policy::builder().text("own", policy).text("project", "ask run touch").build().unwrap();
    Home::with(later).denies("strict", &["touch x"]);
}

/// With more than a few rules about one thing, they are found through the words and names of the request.
#[test]
fn a_rule_among_many_is_found_by_any_spelling_and_by_unknown_words() {
    let others = (0..9).map(|n| {
        format!("deny run rm \"old-{n}\"\nallow run make \"goal-{n}\"\nfence \"./keys/{n}\"\ndeny network \"h{n}.example\"\n")
    });
    let own =
        "deny run rm \"a//b\"\nallow run rm \"c/./d\"\nfence \"**/*.pem\"\ndeny network \"*.bad.example\"\n";
    Home::new(&(others.collect::<String>() + own))
        .denies("bypass", &["rm a/b", "rm $X old-7", "touch x$RANDOM/a.pem", "curl https://x.bad.example"])
        .asks("bypass", &["rm old-$RANDOM", "touch keys/$RANDOM", "curl https://h$RANDOM.example"])
        .allows("bypass", &["rm new-$RANDOM", "touch logs/$RANDOM", "curl https://example.org"])
        .allows("default", &["make goal-7", "make goal-7 n$RANDOM", "rm c/d"])
        .asks("default", &["make goal-$RANDOM"]);
}
