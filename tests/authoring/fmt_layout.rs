//! What `tollgate fmt` makes of text.

fn formats(before: &str, after: &str) {
    assert_eq!(tollgate::unstable::format(before).unwrap(), after);
    assert_eq!(tollgate::unstable::format(after).unwrap(), after);
}

#[test]
fn spaces_and_commas() {
    formats("\n\n  fence\t'./a' ,\n'./b'   because \"a  # b\"  ", "fence './a', './b' because \"a  # b\"\n");
    formats("table T=[ a ,b, ]\n\n\n\ntable U = [\n]", "table T = [a, b]\n\ntable U = []\n");
    formats("deny run kubectl --context=\"a\"'*'", "deny run kubectl --context=\"a\"'*'\n");
    formats(" \n", "");
}

#[test]
fn blocks() {
    formats("mode m{read only}", "mode m {\n    read only\n}\n");
    formats("mode m {\n\n}", "mode m {}\n");
    formats(
        "command x {\n\nflag -a\n\n\ncommand y {\noption -o<file>\n}\n\n}",
        "command x {\n    flag -a\n\n    command y { option -o <file> }\n}\n",
    );
}

#[test]
fn comments_stay_with_what_they_are_about() {
    formats("  #a  \n\n\n#b\ndeny exec   # c\n\n# d", "#a\n\n#b\ndeny exec # c\n\n# d\n");
    formats(
        "command x {   # a\n# b\nflag -a # c\n\n# d\n} # e",
        "command x { # a\n    # b\n    flag -a # c\n\n    # d\n} # e\n",
    );
    formats(
        "table T = [ # a\nb,\nc # c\n,\n\n# d\nd, e # e\n]",
        "table T = [ # a\n    b,\n    c, # c\n\n    # d\n    d, e, # e\n]\n",
    );
    formats("fence './a', # a\n'./b'", "fence './a', # a\n    './b'\n");
}

#[test]
fn long_lists_wrap_at_110_columns() {
    let words = |count| vec!["éééééééé"; count].join(", ");
    formats(&format!("table TTTT = [{}, ééééé]", words(9)), &format!("table TTTT = [{}, ééééé]\n", words(9)));
    formats(
        &format!("table TTTTT = [{}, ééééé]", words(9)),
        &format!("table TTTTT = [\n    {}, ééééé,\n]\n", words(9)),
    );
    formats(
        &format!("deny tool {}", words(22)),
        &format!("deny tool {},\n    {},\n    {}\n", words(10), words(10), words(2)),
    );
    formats(
        &format!("deny run xy [{}] a", words(10)),
        &format!("deny run xy [{},\n    {}] a\n", words(9), words(1)),
    );
}

#[test]
fn the_first_line_ending_is_kept() {
    formats("deny  exec # a\r\ndeny reveal\n", "deny exec # a\r\ndeny reveal\r\n");
}

#[test]
fn tools_and_servers() {
    formats("tool a,b{does  read o.path}", "tool a, b { does read o.path }\n");
    formats("server s{tool a{}\n}\nserver  x  is  s", "server s {\n    tool a {}\n}\nserver x is s\n");
    formats("deny tool a when  x is [ b,c ]", "deny tool a when x is [b, c]\n");
}
