use super::{fails, reads, unreadable};

#[test]
fn a_body_is_expanded_and_its_quotes_are_text() {
    reads("a <<E; b\n'$(c)' \\$d \\\"\nE\ne", "[a] <<'''\"$([c])\"'' $d \\\"\n'; [b]; [e]");
    unreadable("a <<E\n$(b\nE");
}

#[test]
fn any_quote_in_the_delimiter_makes_the_body_literal() {
    for delimiter in ["'EF'", "\"EF\"", "E\\F", "EF''", "$'\\x45F'", "$\"EF\""] {
        reads(&format!("a <<{delimiter}\n$(b)\\\nEF\nc"), "[a] <<'$(b)\\\n'; [c]");
    }
}

#[test]
fn a_delimiter_is_not_expanded() {
    reads("a <<$E\nb\n$E\nc", "[a] <<'b\n'; [c]");
    fails("a <<$(E)", "a heredoc's delimiter is too unusual to be sure of");
}

#[test]
fn only_the_exact_delimiter_or_the_end_of_the_text_ends_a_body() {
    reads("a <<E\n E\nE\r\nE)\nb", "[a] <<' E\nE\r\nE)\nb'");
    reads("a <<-E\n\t\tb\n\tE\nc", "[a] <<'b\n'; [c]");
    reads("a <<E", "[a] <<");
}

#[test]
fn continued_lines_are_joined_first() {
    reads("a <<E\\\nF\n$\\\n(b)\nE\\\nF\nc", "[a] <<\"$([b])\"'\n'; [c]");
    reads("a <<E\nb\\\nE\nc\\\\\nE\nd", "[a] <<'bE\nc\\\n'; [d]");
}

#[test]
fn bodies_follow_in_order() {
    reads("a <<'A' <<B |\n1\nA\n2\nB\nb", "[a] <<'1\n' <<'2\n' | [b]");
    reads("a <<A $(b <<B\n1\nB\n)\n2\nA", "[a, $([b] <<'1\n')] <<'2\n'");
}

#[test]
fn in_a_substitution() {
    reads("a $(b <<'E'\nit's )\nE\n)", "[a, $([b] <<'it's )\n')]");
    reads("a $(b <<E\n1\nE); c", "[a, $([b] <<'1\n')]; [c]");
    reads("a $(b <<E\n1\nEc)", "[a, $([b] <<'1\n'; [c])]");
    fails("a $(b <<E)\n1\nE", "a substitution ends before the body of its heredoc");
}
