use super::{fails, unreadable, word};

#[test]
fn quotes_and_escapes() {
    word(r#"a'b'"c"\d\é*"#, "a'bcdé'*");
    word(r#""" "$a" $"b""#, r#"'', "${a}", 'b'"#);
    word(r#""\$\`\"\\\a $'b' <(c)""#, r#"'$`"\\a $'b' <(c)'"#);
    word("a$ $%", "a$, $%");
    unreadable("a b\\");
    word("'a\\\nb'", "'a\\\nb'");
    fails("a 'b", "a single quote is never closed");
    fails("a \"b", "a double quote is never closed");
}

#[test]
fn ansi_c_strings() {
    word(r"$'\a\b\e\f\n\r\t\v\\\'\?\z\x'", "'\x07\x08\x1b\x0c\n\r\t\x0b\\'?\\z\\x'");
    word(r"$'\1011\x411\x{141}\u00e9\U0001F600\cA\c?'", "'A1A1Aé😀\x01\x7f'");
    word(r"$'a\0b'c $'a\400b' $'r\UFFFFFFFFm'", "'a'c, 'a', 'rm'");
    word(r"$'\xff' $'\ud800'", "<bytes>, <bytes>");
    fails(r"a $'b\'", "a single quote is never closed");
}

#[test]
fn substitutions() {
    word(r#"$(a "$(b)") $() x<(c)>(d)"#, r#"$([a, "$([b])"]), $(), x<([c])>([d])"#);
    fails("a $(b", "a parenthesis is never closed");
}

#[test]
fn backquotes_lose_one_layer_of_escapes() {
    word(r"`a \`b\` \$(c) \\$d`", "$([a, $([b]), $([c]), '$'d])");
    word(r#"`a \"b; c\"`"#, r#"$([a, '"'b]; [c'"'])"#);
    word(r#""`a \"b; c\"`""#, r#""$([a, 'b; c'])""#);
    word("`a #\\\n'\nb`", "$([a]; [b])");
    unreadable(": `if`");
    fails("a `b", "a backquote is never closed");
}

#[test]
fn a_dollar_that_bash_may_join_to_later_text() {
    unreadable(": {$,}{a@P}");
    unreadable(r#": "${a:-"$"(b)}""#);
    unreadable(r#": "${a:-"$\(b)"}""#);
    unreadable(r#": "${a:-$'\x24(b)'}""#);
    unreadable(r#": "$$(a)""#);
}
