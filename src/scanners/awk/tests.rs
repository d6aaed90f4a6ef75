use super::Finding::{Exec, Network, NotUnderstood, Read, Shell, Variable, Write};
use super::awk;

fn text(text: &str) -> Option<String> {
    Some(text.to_owned())
}

#[test]
fn harmless_programs_have_no_findings() {
    for program in [
        "",
        "$1 > 5 || $2 < 3 { print (a > b), c[d > 1], e >= 2 }",
        "{ print $1 } $2 > 1",
        "{ print\n x = a > b; printf \"%s > | é\\\"\", a }",
        "/a|b>c/ && !/system(\"x\")/ { n++ } # print > \"x\"",
        "{ a = $1 / 2; b = (a) / c[1] / 1e3; a /= 2; if (a > 1) print a / 0x1F }",
        r#"{ sub(/[^/]*$/, ""); gsub(/\[[^]]*\]|[[:space:]"]|\//, "") } a > 1"#,
        "{ getline; if (a < 1) print; while ((getline line) > 0 && n < 3) n++ }",
        "{ print length / 2 }",
        "FILENAME == ARGV[1] { for (i = 1; i < ARGC; i++) print ARGV[i] }",
        "{ r = @/a|b/; extension = 1; subsystem = 2 }",
    ] {
        assert_eq!(awk(program).capacity(), 0, "{program}: {:?}", awk(program));
    }
}

#[test]
fn writes_are_found() {
    for program in [
        r#"{ print > "out" }"#,
        r#"{ printf("%s", a) >> "out"; }"#,
        "{ print a,\n b &&\n # note\n c \\\n > \"out\"\n}",
        r#"{ x = a / 2; print > "out"; y = b / 2 }"#,
        r#"/"/ { print "\\" > "out" } /"/"#,
        r##"/#/ { print "#" > "out" }"##,
    ] {
        assert_eq!(awk(program), [Write(text("out"))], "{program}");
    }
    for program in ["{ print > $1 }", r#"{ print > "a" b }"#, r#"{ print > "\057a" }"#] {
        assert_eq!(awk(program), [Write(None), Network], "{program}");
    }
}

#[test]
fn reads_are_found() {
    for program in [r#"{ getline < "in" }"#, r#"{ while ((getline a[i < 2, (j)] < "in") > 0) n++ }"#] {
        assert_eq!(awk(program), [Read(text("in"))], "{program}");
    }
    for program in [
        r#"{ getline $(1) < "a" "b" }"#,
        r#"BEGIN { ARGV[1] = "a" }"#,
        r#"BEGIN { x = y == ARGV[1] = "a" }"#,
        r#"BEGIN { split("a", ARGV) }"#,
        r#"BEGIN { sub(/a/, "b", ARGV[1]) }"#,
        "BEGIN { getline ARGV[1] > 0 }",
        "BEGIN { ARGC++ }",
    ] {
        assert_eq!(awk(program), [Read(None), Network], "{program}");
    }
}

#[test]
fn shell_commands_are_found() {
    for program in [
        r#"{ system ("ls \"a\"") }"#,
        r#"{ print | "ls \"a\"" }"#,
        r#"{ "ls \"a\"" | getline }"#,
        r#"{ while (("ls \"a\"" |& getline a) > 0) n++ }"#,
    ] {
        assert_eq!(awk(program), [Shell(text("ls \"a\""))], "{program}");
    }
    for program in [r#"{ system("ls " a) }"#, r#"{ a "ls" | getline }"#, r#"{ print "ls" | a }"#] {
        assert_eq!(awk(program), [Shell(None)], "{program}");
    }
}

#[test]
fn the_environment_and_extensions_are_found() {
    assert_eq!(awk(r#"{ print ENVIRON["HOME"] }"#), [Variable(text("HOME"))]);
    assert_eq!(awk("{ for (k in awk::ENVIRON) print k }"), [Variable(None)]);
    assert!(awk(r#"{ ENVIRON["PATH"] = "."; system("ls") }"#).contains(&Exec));
    assert!(awk(r#"{ getline < "/inet/tcp/0/example.org/80" }"#).contains(&Network));
    for program in [r#"@load "a""#, r#"{ f = "sys" "tem"; @f("ls") }"#, "{ SYMTAB[a][1] = b }"] {
        assert_eq!(awk(program), [Exec], "{program}");
    }
}

#[test]
fn text_that_dialects_split_differently_is_not_understood() {
    for program in [
        r#"{ if (a) /"/; system("ls") } #""#,
        r#"{ a = length /"/; system("ls") } #""#,
        r#"{ a++ /"/; system("ls") } #""#,
        r#"{ a = 1 /="/; system("ls") } #""#,
        r#"{ case /1; system("ls"); a = 1/ 2 }"#,
        r#"/[\]/ { system("ls") } /]/"#,
        r#"{ print 0xAENVIRON["A"] }"#,
    ] {
        assert!(awk(program).contains(&NotUnderstood), "{program}");
    }
}

#[test]
fn malformed_programs_are_not_understood() {
    for program in ["{ print \"a }", "/a", "{ f(a }", "a)", "`a`", "a \\ b", "é", "#\0", &"(".repeat(200)] {
        assert_eq!(awk(program), [NotUnderstood], "{program:?}");
    }
}
