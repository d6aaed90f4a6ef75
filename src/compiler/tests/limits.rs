use super::{assert_errors, compiled};

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

fn table(name: &str, words: usize) -> String {
    format!("table {name} = [{}]\n", (0..words).map(|n| format!("w{n},")).collect::<String>())
}

fn nested(depth: usize, inner: &str) -> String {
    format!("{}{inner}{}", "command a { ".repeat(depth), " }".repeat(depth))
}

#[test]
fn size_is_limited() {
    let doubling = lines(20, |n| format!("table T{} = [$T{n}, $T{n}]", n + 1));
    let forking = lines(25, |n| {
        format!("template t{n} {{\n command a {{ use t{0} }}\n command b {{ use t{0} }}\n}}", n + 1)
    });
    assert_errors(&[
        (&" ".repeat((4 << 20) + 1), "p: a layer may hold at most 4 MiB of text"),
        (&"a ".repeat(150_001), "at most 150000 words as it is written"),
        (&format!("table T = {}a", "a, b, c, d, e, f, # more\r\n".repeat(9000)), "at most 50000 words"),
        (&format!("table T0 = [a]\n{doubling}"), "table may hold at most 50000 words"),
        (&format!("{}deny run $T", table("T", 10_001)), "at most 10000 patterns"),
        (
            &format!("{}command a {{ groups $T }}\ndeny run a $T $T $T", table("T", 30)),
            "at most 10000 patterns",
        ),
        (&format!("deny run x {}", "y ".repeat(65)), "at most 64 words"),
        (&format!("{}{}", table("T", 5000), "deny tool $T\n".repeat(200)), "at most 220000 words once"),
        (&format!("{forking}template t25 {{ }}\ncommand x {{ use t0 }}"), "at most 220000 words once"),
    ]);
}

#[test]
fn depth_is_limited() {
    let chain = |line: fn(usize) -> String, last: &str| lines(33, line) + last;
    assert_errors(&[
        (&"{".repeat(50_000), "blocks may be nested at most 32 deep"),
        (&"{ ] \"}\" # }\n".repeat(100), "blocks may be nested at most 32 deep"),
        (&"[".repeat(50_000), "expected `,` or `]`"),
        (
            &chain(|n| format!("table T{n} = [$T{}]", n + 1), "table T33 = []"),
            "tables may be nested at most 32",
        ),
        (
            &chain(|n| format!("template t{n} {{ use t{} }}", n + 1), "template t33 { }"),
            "templates may be nested at most 32",
        ),
        (
            &chain(|n| format!("mode m{n} extends m{} {{ }}", n + 1), "mode m33 { }"),
            "modes may be nested at most 32",
        ),
        (
            &format!("template t {{ {} }}\n{}", nested(20, ""), nested(20, "use t")),
            "subcommands may be nested at most 32",
        ),
    ]);
}

#[test]
fn the_words_of_separate_lines_are_no_one_list() {
    assert_eq!(compiled(&"deny tool a, b, c, d, e, f, g \r\n".repeat(9000)).data.rules.len(), 9000);
}

#[test]
fn the_deepest_policy_fits_a_small_stack() {
    let work = || compiled(&nested(32, "does query")).data.programs[0].states.len();
    assert_eq!(std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap(), 32);
}

#[test]
fn a_large_policy_is_within_the_limits() {
    let rules = lines(10_000, |n| match n % 2 {
        0 => format!("deny run git push b{n}"),
        _ => format!("deny tool t{n}"),
    });
    let data = compiled(&(table("T", 10_000) + &rules)).data;
    assert_eq!(
        (data.tables[0].words.len(), data.rules.len(), data.rules[9_999].origin.line),
        (10_000, 10_000, 10_001)
    );
}
