use super::{fails, printed, reads, unreadable};

#[test]
fn lists_and_pipelines() {
    reads("", "");
    reads("a b; c & d\n\ne", "[a, b]; [c] &; [d]; [e]");
    reads("a &&\n b || ! c | d", "[a] && [b] || ! [c] | [d]");
    reads("a >f |& b", "[a] >f 2>&1 | [b]");
    fails("a &&", "a command is missing");
    fails("a;; b", "a `;` is out of place");
    fails("a | ! b", "a reserved word is out of place");
}

#[test]
fn time_is_reserved_only_before_a_pipeline() {
    reads("time -p -- ! ! { a; }", "{[a]}");
    reads("! time", "! ");
    reads("a | time -p b", "[a] | [time, -p, b]");
    reads("x=1 time a", "x=1 [time, a]");
}

#[test]
fn reserved_words_are_whole_unquoted_and_first() {
    reads("a if } done", "[a, if, }, done]");
    reads("'if' a; iffy; {a}; if<(a)", "['if', a]; [iffy]; [{a}]; [if<([a])]");
    fails("{ a }", "a `}` is missing");
    fails("{ { a; } >f }", "a word is out of place");
}

#[test]
fn comments_start_a_word_and_end_at_the_newline() {
    reads("a #b; c \\\nd", "[a]; [d]");
    reads("a b#c 'd'#e\r#f", "[a, b#c, 'd'#e\r#f]");
    reads("a $(b # )\nc)", "[a, $([b]; [c])]");
}

#[test]
fn conditions_and_loops() {
    reads("if a; then b; elif (c) then d; else e; fi", "if [a] then [b] elif ([c]) then [d] else [e] fi");
    reads("until a; do b; done <f", "until [a] {[b]} <f");
    reads("for x in do b\ndo c; done", "for x in do, b {[c]}");
    reads("for x do a; done; select y in; { b; }", "for x {[a]}; select y in  {[b]}");
    reads("for ((i=0;;i++)) { a; }", "for (('i=0';;'i++')) {[a]}");
    fails("for ((;)); do a; done", "a counting loop needs three expressions");
    fails("if a; then fi", "a command is missing");
}

#[test]
fn case_arms() {
    reads("case x in (a|b) c;; d) ;& e) f;;& *) g\nesac", "case x a|b) [c];; d) ;& e) [f];& *) [g];; esac");
    reads("a $(case x in x) b;; esac)", "[a, $(case x x) [b];; esac)]");
    fails("case x in @(a)) b;; esac", "the `)` after a pattern is missing");
}

#[test]
fn functions_and_coprocesses() {
    reads("f ( )\n{ a; } >g", "f() {[a]} >g");
    reads("function f ( a ); function g() [[ a ]]", "f() ([a]); g() [[-n a]]");
    reads("'f'() { a; }", "'f'() {[a]}");
    reads("coproc a b; coproc N { a; }; coproc (a)", "coproc [a, b]; coproc N {[a]}; coproc ([a])");
    fails("f() a", "a word is out of place");
}

#[test]
fn conditional_expressions() {
    reads("[[ ! ( -f a ||\n b ) && c<d ]]", "[[-f a, -n b, c < d]]");
    reads("[[ a =~ ^(b c|$(d))|e ]]", "[[a =~ ^(b c|$([d]))|e]]");
    reads("[[ a == !(b|c)* && -e <(d) ]]", "[[a == !(b|c)*, -e <([d])]]");
    fails("[[ a b ]]", "an operator is missing in `[[ … ]]`");
    fails("[[ -f ]]", "an operand is missing in `[[ … ]]`");
}

#[test]
fn assignments() {
    reads("a=1 b+= c[1 + 2]=x d e=f", "a=1 b+= c['1 + 2']=x [d, e=f]");
    reads("a=(b #c\n [$(d)]=e [f]g)", "a=(b, [\"$([d])\"]e, [f]g) []");
    reads("declare -a a=($(b))", "[declare, -a, a=($([b]))]");
    reads("a[bc]d", "[a[bc]d]");
    fails("echo a=(b)", "a `(` is out of place");
    unreadable("a=(b)c");
    unreadable(r"a=([$\(b)]=c)");
    unreadable(r#"a=(["$"(b)]=c)"#);
}

#[test]
fn a_subscript_at_the_start_hides_no_command_in_a_comment() {
    unreadable("a[ #]; b");
    for text in [">f >a[ #]; b", "coproc N a[ #]; b", ">f a=(b[ #] $(c)\n)"] {
        fails(text, "bash may or may not take this `[` for a subscript");
    }
}

#[test]
fn redirections() {
    reads("<a b 2>>c >|d &>>e <>f <<<g 3<&0", "[b] <a 2>c >d &>e <>f <<<g 3<&0");
    reads("a {fd}>b {c[1]}<d {1}>e '2'>f 9999999999>g", "[a, {1}, '2', 9999999999] {fd}>b {c[1]}<d >e >f >g");
    reads(">&-a b", "[a, b] >&-");
    reads("{ a; } 2>&1>b", "{[a]} 2>&1 >b");
    fails("a > 2>b", "a redirection has no target");
    unreadable("a {b[$(c)]}>d");
}

#[test]
fn a_file_name_after_a_duplication_is_expanded_twice() {
    reads("a >&'b c' >& >(d)", "[a] >&'b c' >&>([d])");
    for target in ["'$(b)'", "'<(b)'", "'~/b'", "$b", "b*"] {
        unreadable(&format!("a >&{target}"));
    }
}

#[test]
fn zsh_operators() {
    unreadable("a >! b");
    fails("a &! b", "`&!` and `&|` are zsh syntax");
    fails("a &| b", "`&!` and `&|` are zsh syntax");
    fails("a =(b)", "a `(` is out of place");
    fails("a *(e:b:)", "a `(` is out of place");
}

#[test]
fn a_line_continuation_anywhere_changes_nothing() {
    for text in [
        "time -p ab=cd ef[1]+=(g) hi 12>>j {fd}<&- &>k <<<l && ! m || n |& o",
        "if ab; then cd; elif [[ -f e && f =~ (g|h) ]]; then ((i + 1)); else function jk { l; }; fi",
        "for ab in c; do case d in e) f;;& g) h;& esac; done; for ((;;)) { coproc a; }",
        ": $ab $12 ${cd:-e} ${#f[@]} ${!g*} ${h//i/j} ${k@Q} \"$(l)$((1))\" $[2] <(m) `no` $\"p\"",
    ] {
        let tree = printed(text).unwrap();
        for at in 0..=text.len() {
            reads(&format!("{}\\\n{}", &text[..at], &text[at..]), &tree);
        }
    }
}
