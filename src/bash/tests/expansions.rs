use super::{fails, reads, unreadable, word};

#[test]
fn names() {
    word("$a_1- $12 $$ ${12} ${a[@]} ${a[i+1]}", "${a_1}-, ${1}2, ${$}, ${12}, ${a[@]}, ${a['i+1']}");
    word("${#} ${##} ${#a[*]} ${#:-1}", "${#}, ${# length}, ${a[*] length}, ${# :- 1}");
    word("${!} ${!a} ${!a@} ${!a[@]}", "${!}, ${indirect a}, ${a names}, ${a[@] names}");
    word("${!a@Q} ${!a[@]-b}", "${indirect a @Q}, ${indirect a[@] - b}");
}

#[test]
fn operations() {
    word("${a:=b c} ${a+{b}}", "${a := b c}, ${a + {b}}");
    word("${a##*/} ${a%.*} ${a^^}", "${a ## */}, ${a % .*}, ${a case }");
    word(r"${a/#b\//c/d} ${a///}", "${a /# b'/' with c/d}, ${a // / with }");
    word("${a: -1} ${a:b?1:2:3}", "${a from ' -1'}, ${a from 'b?1:2' for '3'}");
    fails("a ${b:-c", "a `${` is never closed");
}

#[test]
fn single_quotes_protect_a_pattern_but_not_a_quoted_fallback() {
    word("${a:-'$(b)'}", "${a :- '$(b)'}");
    word(r#""${a#'$(b)'*}""#, r#""${a # '$(b)'*}""#);
    word(r#""${a:-'$(b)'*}""#, r#""${a :- '''"$([b])"''*'}""#);
    unreadable(r#": "${a:-'}"; b; "'}""#);
}

#[test]
fn process_substitution_in_an_operand() {
    word("${a:-<(b)}", "${a :- <([b])}");
    word(r#""${a#<(b)}""#, r#""${a # <([b])}""#);
    unreadable(r#": "${a?<(b)}""#);
}

#[test]
fn single_quotes_protect_nothing_in_arithmetic() {
    word("$(('$(a)'))", r#"$(('''"$([a])"'''))"#);
    word("$['`a`']", r#"$(('''"$([a])"'''))"#);
    word("${a['$(b)']}", r#"${a['''"$([b])"''']}"#);
    reads("a['$(b)']=", r#"a['''"$([b])"''']= []"#);
}

#[test]
fn two_parentheses_are_arithmetic_only_if_they_close_together() {
    reads("(((a) + (b)))", "(('(a) + (b)'))");
    reads("((a) | (b))", "(([a]) | ([b]))");
    word("$((a) ) $((16#f))", "$(([a])), $(('16#f'))");
}

#[test]
fn arithmetic_that_bash_may_run_as_a_command() {
    unreadable(": $(( a $(case x in x) esac) ))");
    unreadable(": \"$(( 1 # ))\n a ))\"");
    unreadable(": \"$((a) # )\n b)\"");
    unreadable("(( ${a:-))} ; b ; : } ))");
    fails("((cat <<E\na\nE\n) )", "`((` is unclear here; write `( (` for two subshells");
}

#[test]
fn other_shells_and_bad_substitutions() {
    for text in [
        "${(e)a}",
        "${=a}",
        "${~a}",
        "$=a",
        "$~a",
        "$a[b]",
        "${a:-*(e:b:)}",
        "${ a; }",
        "${| a; }",
        "${}",
        "${a b}",
        "${a:}",
        "${${a}}",
        "${a[}]}",
        "${a@Z}",
    ] {
        unreadable(&format!(": {text}"));
    }
    word("${(e)$(a)}", "<unreadable: this `${…}` is zsh syntax>$([a])");
}
