//! The app server's ids, which a reply must carry back.

use serde_json::Value;
use tollgate::codex::{Decoder, Event};

#[test]
fn an_id_too_large_for_an_integer_comes_back_the_same() {
    let params = r#"{"threadId":"t","serverName":"s","_meta":{"codex_approval_kind":"mcp_tool_call","tool_name":"n"}}"#;
    let line =
        format!(r#"{{"id":{},"method":"mcpServer/elicitation/request","params":{params}}}"#, "2".repeat(108));
    let mut decoder = Decoder::new();
    let Event::Approval(approval) = decoder.read_server(line.as_bytes()) else { panic!("no approval") };
    let reply: Value = serde_json::from_str(&decoder.decline(&approval).unwrap()).unwrap();
    assert_eq!(reply["id"], *approval.id());
}
