use super::{assert_errors, compiled, shown_patterns};

#[track_caller]
fn assert_patterns(cases: &[(&str, &str)]) {
    for (pattern, expected) in cases {
        assert_eq!(shown_patterns(&compiled(&format!("deny run {pattern}"))), *expected, "{pattern}");
    }
}

#[test]
fn programs_and_subcommands_get_their_names() {
    assert_patterns(&[
        ("grm", "rm"),
        ("git stage", "git add"),
        ("git [add, commit]", "git add; git commit"),
        ("git stash [drop, list]", "git stash drop; git stash list"),
        ("[rm, env]", "rm; raw:env"),
        ("cloud compute instances delete-disk", "cloud compute instances delete-disk"),
        (r#"cloud "delete-*""#, "cloud delete-*"),
        (r#"git "*" --force"#, "git * --force"),
        (r#"git "stag*""#, "git stag*; git add"),
    ]);
}

#[test]
fn options_are_read_as_the_program_reads_them() {
    assert_patterns(&[
        ("rm -rf x", "rm -r -f <x>"),
        ("rm [-r, -R] -- -f", "rm -r|-R <-f>"),
        ("rm [-rf, -v]", "rm -r -f; rm -v"),
        ("kubectl --context=prod", "kubectl --context=prod"),
        (r#"kubectl --context="prod*" -nsys"#, "kubectl --context=prod* -n=sys"),
        ("kubectl --context [a, b] get", "kubectl get --context=a,b"),
        ("kubectl --context -n x", "kubectl --context -n=x"),
        ("kubectl --context when change", "kubectl --context when:change"),
        (r#"git push -uo "-x" origin"#, "git push -u -o=-x <origin>"),
        ("git push --force-with-lease main", "git push --force-with-lease <main>"),
        ("git push --no-force", "git push --no-force"),
        (r#"git push "--force*""#, "git push --force|--force-with-lease"),
        ("git -c x=y push", "git push local:-c=x=y"),
        ("head -20", "head -NUM=20"),
        (r#"dd "of=/dev/*""#, "dd of=*=/dev/*"),
        ("tar xf a.tar", "tar -x -f=a.tar"),
        ("go --race -exec=x", "go -race -exec=x"),
        ("go -race=true", "go -race"),
        ("ls -la --color", "ls -l -a --color"),
        ("find $MUTATORS x", "find -delete|-exec <x>"),
        ("find ! -exec rm", "find ! -exec=rm"),
    ]);
}

#[test]
fn an_option_may_stand_before_its_subcommand() {
    assert_patterns(&[
        ("git --force push main", "git push --force <main>"),
        ("kubectl --grace 0 delete", "kubectl delete --grace=0"),
        ("git -a [add, commit]", "git add -a; git commit -a"),
    ]);
}

#[test]
fn an_exception_continues_the_pattern() {
    assert_patterns(&[
        ("git except [status, log]", "git except(status) except(log)"),
        ("git push -f except -n except origin", "git push -f except(push -n) except(push <origin>)"),
        ("kubectl when [change, exec] except -n box", "kubectl when:change when:exec except(-n=box)"),
        ("helm install except --dry-run", "raw:helm <install> except(<--dry-run>)"),
    ]);
}

#[test]
fn a_program_without_a_spec_keeps_its_words() {
    assert_patterns(&[
        ("c++filt +x a/b x=y --foo=bar @x % :", "raw:c++filt <+x> <a/b> <x=y> <--foo=bar> <@x> <%> <:>"),
        (r#""py*" [-c, -m] "\*" "when""#, r"raw:py* <-c|-m> <\*> <when>"),
        ("7z", "raw:7z"),
    ]);
    assert_eq!(shown_patterns(&compiled("allow run ./bin/git push")), "raw:./bin/git <push>");
}

#[test]
fn specs_and_extensions_of_this_layer_count_wherever_they_stand() {
    let policy = "deny run mine go\ndeny run git push --mine\ndeny run git sync\n\
        command mine { command go }\nextend command git {\n command sync\n command push { flag --mine }\n}";
    assert_eq!(shown_patterns(&compiled(policy)), "mine go; git push --mine; git sync");
}

#[test]
fn what_the_spec_lacks_is_an_error() {
    assert_errors(&[
        (
            "deny run git push --forse",
            "p:1:19: unknown option `--forse` of `git push` (did you mean `--force`?)",
        ),
        ("deny run git psuh", "unknown subcommand `psuh` of `git` (did you mean `push`?)"),
        ("deny run git zzz", "declare it in `extend command git"),
        ("deny run git --force", "name a subcommand that has it, such as `push`"),
        ("deny run git [push, log] --force", "unknown option `--force` of `git log`"),
        ("deny run git push except --dryrun", "did you mean `--dry-run`?"),
        ("deny run rm -rx", "unknown option `-rx`"),
        ("deny run git commit all", "takes no operands, so `all` cannot match (did you mean `--all`?)"),
        ("deny run git push --force=yes", "`--force` takes no value"),
        ("deny run go -race=false", "`-race` takes no value"),
        ("deny run ls --color=always", "known only by its whole name"),
        ("deny run jq --arg a b", "a rule names one value of an option"),
        ("deny run git when chnage", "unknown effect `chnage` (did you mean `change`?)"),
        ("deny run /usr/bin/git", "write `git`, which matches it in any folder"),
        (r#"deny run "git push""#, "is not a program's name"),
        ("deny run git []", "this holds no words"),
    ]);
}
