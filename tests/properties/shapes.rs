//! Inputs that grow in one direction each. The tests and `benches/limits.rs` share them.

/// The text is `head`, `open` many times, `middle`, and `close` as many times. In `open`, `№` is the
/// number of the repetition and `¤` the next number; in `middle`, `№` is their count.
pub struct Shape {
    pub name: &'static str,
    head: &'static str,
    open: &'static str,
    middle: &'static str,
    close: &'static str,
}

const fn row(name: &'static str, head: &'static str, open: &'static str, middle: &'static str) -> Shape {
    Shape { name, head, open, middle, close: "" }
}

const fn nest(name: &'static str, [head, open, middle, close]: [&'static str; 4]) -> Shape {
    Shape { name, head, open, middle, close }
}

impl Shape {
    /// The longest text within `bytes`, but with one repetition at least.
    pub fn text(&self, bytes: usize) -> String {
        let (mut text, mut count) = (self.head.to_owned(), 0);
        loop {
            let open = self.open.replace('№', &count.to_string()).replace('¤', &(count + 1).to_string());
            let rest = self.middle.len() + 8 + self.close.len() * (count + 1);
            if count > 0 && text.len() + open.len() + rest > bytes {
                return text + &self.middle.replace('№', &count.to_string()) + &self.close.repeat(count);
            }
            text.push_str(&open);
            count += 1;
        }
    }

    pub fn repeated(&self, count: usize) -> String {
        let open = |n: usize| self.open.replace('№', &n.to_string()).replace('¤', &(n + 1).to_string());
        let middle = self.middle.replace('№', &count.to_string());
        [self.head, &(0..count).map(open).collect::<String>(), &middle, &self.close.repeat(count)].concat()
    }
}

/// The rules under which commands are judged.
pub const POLICY: &str = r#"
fence "./secrets", "**/.env", "**/*.pem"
deny run git push --force
deny run git push [main, "release/*"]
ask run kubectl --context "prod*" when change
deny run unknown-tool drop "prod*" except safe
deny network except "*.example.org"
allow write "./target"
allow run cargo test
"#;

/// Commands in which each repetition lies inside the one before.
pub const NESTED: &[Shape] = &[
    nest("subshells", ["", "( ", "ls", " )"]),
    nest("groups", ["", "{ ", "ls", "; }"]),
    nest("substitutions", ["", "echo $(", "ls", ")"]),
    nest("quoted substitutions", ["", "echo \"$(", "ls", ")\""]),
    nest("process substitutions", ["", "cat <(", "ls", ")"]),
    nest("redirected substitutions", ["", "cat < <(", "ls", ")"]),
    nest("assigned substitutions", ["", "a=$(", "ls", ")"]),
    nest("arrays", ["", "a=( $(", "ls", ") )"]),
    nest("ifs", ["", "if true; then ", "ls", "; fi"]),
    nest("whiles", ["", "while true; do ", "ls", "; done"]),
    nest("fors", ["", "for a in b; do ", "ls", "; done"]),
    nest("branching fors", ["", "for a№ in b c; do ", "ls", "; done"]),
    nest("cases", ["", "case a in b) ", "ls", ";; esac"]),
    nest("defaults", ["echo ", "${a:-", "b", "}"]),
    nest("subscripts", ["echo ", "${a[", "1", "]}"]),
    nest("sums", ["echo ", "$((1+", "1", "))"]),
    nest("tests", ["", "[[ -n $(", "ls", ") ]]"]),
    nest("definitions", ["", "f№() { ", "ls", "; }"]),
    row("calls", "", "f№() { f¤; }; ", "f№() { ls; }; f0"),
    row("forking calls", "", "f№() { f¤; f¤; }; ", "f№() { ls; }; f0"),
    row("env", "", "env ", "ls"),
    row("timeout", "", "timeout 1 ", "ls"),
    row("xargs", "", "xargs ", "ls"),
    row("command", "", "command ", "ls"),
    row("builtin", "", "builtin ", "pwd"),
    row("eval", "", "eval ", "ls"),
    row("sudo", "", "sudo ", "ls"),
    row("watch", "", "watch ", "ls"),
    row("ssh", "", "ssh a.example.org ", "ls"),
    row("find -exec", "", "find src -exec ", "ls {} +"),
    row("heredoc shells", "", "bash <<'E№'\n", "ls\n"),
];

/// Commands in which the repetitions lie side by side, or which a little language nests.
pub const WIDE: &[Shape] = &[
    row("commands", "", "ls src; ", ""),
    row("git commands", "", "git log --oneline -5 b№; ", ""),
    row("restricted commands", "", "git push origin b№; ", ""),
    row("pipeline", "cat a", " | sort", ""),
    row("and-or", "true", " && ls || pwd", ""),
    row("elifs", "if true; then ls; ", "elif true; then a=№; ", "fi"),
    row("case arms", "case $a in ", "b№) echo №;; ", "esac"),
    row("negations", "", "! ", "ls"),
    nest("test brackets", ["[[ ", "( ", "a", " )"]),
    row("operands", "cat", " src/f№", ""),
    row("short operands", "cat", " a", ""),
    row("restricted operands", "git push origin", " b№:c№", ""),
    row("unseen operands", "unknown-tool drop", " a/b№", ""),
    row("guessed commands", "unknown-tool", " git", ""),
    row("options", "grep", " -e a№", " f"),
    row("bundle", "ls -", "l", ""),
    row("filters", "grep -r a .", " --include=*.a№", ""),
    row("find tests", "find . -name a", " -o -name b№", " -delete"),
    nest("find brackets", ["find . ", "\\( ", "-delete", " \\)"]),
    row("find negations", "find . ", "! ", "-name a -delete"),
    row("redirections", "ls", " >target/f№", ""),
    row("copies", "", "cp a target/b№; cat target/c№; ", ""),
    row("copied operands", "cp -r", " a№", " target"),
    row("moves", "", "mv a№ b№; ", ""),
    row("trees", "", "grep -r a .; ", ""),
    row("globs", "cat", " */*№", ""),
    row("stars", "cat ", "*a", ""),
    row("classes", "cat ", "[a", ""),
    row("starred folders", "cat ", "*/", "a"),
    row("cds", "", "cd a№; ", "ls"),
    row("certain cds", "", "cd a && ", "ls"),
    row("operands in folders", "cd a; cd b; cd c; cd d; cat", " f№", ""),
    row("unseen code in folders", "cd a; cd b; cd c; cd d; python3 -c '", "a/b№ ", "'"),
    row("git -C", "git", " -C a", " status"),
    row("variables", "", "a№=b; ", "ls"),
    row("reassignments", "", "a=№; ", "ls"),
    row("prefixes", "", "a=№ ", "ls"),
    row("exports", "export", " a=b/№", ""),
    row("branches on variables", "for i in a; do read a{1..60}{a..d}; done; ", "true && a1a=№; ", ""),
    row("appends", "", "a+=bbbbbbbb; ", "cat $a"),
    row("array appends", "", "a+=(b); ", "cat ${a[@]}"),
    row("doubling text", "a=b; ", "a=$a$a; ", "cat $a"),
    row("doubling arrays", "a=(b); ", "a=(\"${a[@]}\" \"${a[@]}\"); ", "cat ${a[@]}"),
    row("doubling arguments", "set -- a; ", "set -- \"$@\" \"$@\"; ", "cat \"$@\""),
    row("arithmetic chain", "", "a=$((a+№)); ", ""),
    row("blank sum", "echo $((", " ", "1))"),
    row("holes", "cat ", "\"$a\"b", ""),
    row("unknown operands", "cat", " \"$a\"/№", ""),
    row("glue", "cat $a", "''", "b"),
    row("empty glue", "e=; cat \"$a\"", "\"$e\"", "b"),
    row("trims", "a=$(printf %500s b); b={a..z}; ", "echo ${a##*b*c} ${PWD%%*a*b}; ", ""),
    row("brace product", "cat ", "{a,b}", ""),
    row("brace words", "cat", " {a..z}{a..z}{a..e}№", ""),
    row("open braces", "", "echo {{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{, ", ""),
    nest("nested braces", ["echo ", "{a,", "b", "}"]),
    row("loop values", "for f in", " a№", "; do cat $f; done"),
    row("looped long word", "for f in {a..z}{a..z}; do cat '", "a", "'; done"),
    row("looped message", "for f in {a..z}{a..z}; do git commit -m '", "a ", "'; done"),
    row("looped unseen code", "for f in {a..z}{a..z}; do python3 -c '", "a b ", "'; done"),
    row("looped heredoc", "for f in {a..z}{a..z}; do python3 <<E; done\n", "a/b№\n", "E"),
    row("looped sed", "for f in {a..z}{a..z}; do sed '", "s/a/b/;", "' f; done"),
    row("looped sum", "for f in {a..z}{a..z}; do echo $((", "1+", "1)); done"),
    row("functions", "", "f№() { ls; }; ", ""),
    row("traps", "", "trap 'ls №' INT; ", ""),
    row("evals", "", "eval 'ls №'; ", ""),
    row("long word", "cat ", "a", ""),
    row("long path", "cat ", "a/", "b"),
    row("climbing path", "cat ", "src/../", "b"),
    row("dotted name", "cat ", "a.", "b"),
    row("accented path", "cat ", "e\u{301}\u{323}", ""),
    row("long host", "curl https://", "a.", "org"),
    row("hosts", "curl", " https://a№.example.org", ""),
    row("message", "git commit -m '", "Mend a/b№ and more. ", "'"),
    row("written heredoc", "cat > target/a <<'E'\n", "let a = \"b/c№\";\n", "E"),
    row("heredoc of code", "python3 <<'E'\n", "open(\"b/c№\")\n", "E"),
    row("heredoc of quotes", "python3 <<'E'\n", "'a'", "\nE"),
    row("heredoc of holes", "python3 <<E\n", "$a/b ", "\nE"),
    row("heredocs", "", "cat <<E\na\nE\n", ""),
    row("xargs input", "echo", " a№", " | xargs -I{} cat {} {}"),
    row("printf", "printf '%s %s\\n'", " a№", " | xargs cat"),
    row("sed script", "sed '", "s/a/b/;w target/f№\n", "' f"),
    nest("sed blocks", ["sed '", "{", "p", "}"]),
    row("awk program", "awk '", "{ print $1 > \"target/f№\" }", "' f"),
    nest("awk brackets", ["awk '{ print ", "(", "1", ")"]),
    row("syntax error", "", "ls a/b№\n", "'"),
];

pub const POLICIES: &[Shape] = &[
    row("run rules", "", "deny run git push --force b№ because \"reason №\"\n", ""),
    row("programs", "", "deny run tool№ drop\n", ""),
    row("fences", "", "fence \"./a/b№\"\n", ""),
    row("hosts", "", "deny network \"*.a№.example.org\"\n", ""),
    row("specs", "", "command tool№ { option -o --out <file> does write file }\n", ""),
    row("options", "command tool {\n", "flag --a№\n", "}"),
    row("subcommands", "command tool {\n", "command a№ { does query }\n", "}"),
    row("modes", "", "mode m№ extends plan { allow exec }\n", ""),
    row("table", "table T = [", "a№,", "]"),
    row("table of paths", "fence $T\ntable T = [", "./a№/**b,", "]"),
    row("doubling tables", "table T0 = [a]\n", "table T¤ = [$T№, $T№]\n", ""),
    row(
        "copied tables",
        "table A = [a, b, c, d]\ntable B = [$A, $A, $A, $A]\ntable C = [$B, $B, $B, $B]\n",
        "table T№ = [$C, $C]\n",
        "",
    ),
    row("tables in rules", "", "deny write $RUNS_LATER\n", ""),
    row("tables in patterns", "", "deny run git $GIT_MUTATING_CAPABLE_COMMANDS\n", ""),
    row(
        "forking templates",
        "command a { use t0 }\n",
        "template t№ {\n command a { use t¤ }\n command b { use t¤ }\n}\n",
        "template t№ { }",
    ),
    row("misspellings", "", "deny run git push --forse№\n", ""),
    row("comments", "", "# a comment\n", ""),
    nest("blocks", ["", "command a { ", "does query", " }"]),
    nest("lists", ["table T = ", "[", "a", "]"]),
];
