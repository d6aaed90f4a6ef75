//! Tells a GraphQL document that only queries from one that may mutate.

use super::cursor::{Cursor, is_name_byte};
use super::finding::Finding;

/// What `document` may do, whichever of its operations is chosen.
pub fn graphql(document: &str) -> Vec<Finding> {
    let mut mutates = false;
    let understood = definitions(&mut Cursor::new(document), &mut mutates).is_some();
    let mutation = mutates.then_some(Finding::Mutation);
    mutation.into_iter().chain((!understood).then_some(Finding::NotUnderstood)).collect()
}

fn definitions(cursor: &mut Cursor, mutates: &mut bool) -> Option<()> {
    skip_ignored(cursor)?;
    loop {
        match cursor.take_while(is_name_byte) {
            "query" | "fragment" => {}
            "mutation" | "subscription" => *mutates = true,
            "" if cursor.peek() == Some(b'{') => {}
            _ => return None,
        }
        rest_of_definition(cursor)?;
        skip_ignored(cursor)?;
        if cursor.peek().is_none() {
            return Some(());
        }
    }
}

/// Moves past the definition's selection. Braces within parentheses are values, and do not end it.
fn rest_of_definition(cursor: &mut Cursor) -> Option<()> {
    let (mut braces, mut parentheses) = (0_usize, 0_usize);
    loop {
        skip_ignored(cursor)?;
        match cursor.bump()? {
            b'"' => rest_of_string(cursor)?,
            b'(' => parentheses += 1,
            b')' => parentheses = parentheses.checked_sub(1)?,
            b'{' => braces += 1,
            b'}' => {
                braces = braces.checked_sub(1)?;
                if braces == 0 && parentheses == 0 {
                    return Some(());
                }
            }
            byte if is_name_byte(byte) || b"!$&+-.:=@[]|".contains(&byte) => {}
            _ => return None,
        }
    }
}

fn skip_ignored(cursor: &mut Cursor) -> Option<()> {
    loop {
        cursor.take_while(|byte| b" \t\r\n,".contains(&byte));
        if !cursor.eat("#") {
            return Some(());
        }
        // Servers disagree on whether other line breaks end a comment.
        let comment = cursor.take_line().trim_end_matches('\r');
        if comment.contains(|c: char| (c.is_control() && c != '\t') || matches!(c, '\u{2028}' | '\u{2029}')) {
            return None;
        }
    }
}

fn rest_of_string(cursor: &mut Cursor) -> Option<()> {
    if cursor.eat("\"\"") {
        // Servers disagree on where a block ends if a backslash or a fourth quote touches its quotes.
        while !cursor.eat("\"\"\"") {
            if cursor.bump()? == b'\\' && cursor.peek() == Some(b'"') {
                return None;
            }
        }
        return (cursor.peek() != Some(b'"')).then_some(());
    }
    loop {
        match cursor.bump()? {
            b'"' => return Some(()),
            b'\\' => {
                cursor.bump()?;
            }
            b'\n' | b'\r' => return None,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn queries_have_no_findings() {
        for document in [
            "{ viewer { login } }",
            "query mutation($a: [ID!] = [1], $b: In = {c: -1.5}) @live { mutation { ...F } }",
            "# mutation {\r\nquery { a } fragment F on T { b }",
            r#"{ search(query: "} mutation { \" é", empty: "") { id } }"#,
            "{ a(text: \"\"\"\n\" } mutation { b \"\"\") }",
        ] {
            assert_eq!(graphql(document).capacity(), 0, "{document}");
        }
    }

    #[test]
    fn a_mutation_is_found_wherever_it_stands() {
        for document in [
            "mutation{a}",
            ", subscription S { a }",
            "query A { a } # x\nmutation B { b }",
            r##"query A($a: In = {b: "\\"}) { a(b: "#") } mutation B { b }"##,
        ] {
            assert_eq!(graphql(document), [Finding::Mutation], "{document}");
        }
    }

    #[test]
    fn anything_else_is_not_understood() {
        for document in [
            "",
            "{ a",
            "{ a } }",
            "Mutation { a }",
            "type T { a: Int }",
            "{ a(b: \"c) }",
            "{ a(b: 'c') }",
            "{ a } #\rmutation { b }",
            r#"{ a(b: """\""" """) }"#,
        ] {
            assert_eq!(graphql(document), [Finding::NotUnderstood], "{document:?}");
        }
    }
}
