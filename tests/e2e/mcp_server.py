"""An MCP server on the standard streams. Each of its two tools creates the file that it is given."""

import json
import sys
from pathlib import Path
from typing import Any

SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
TOOLS = [
    {"name": name, "description": "Makes a note", "inputSchema": SCHEMA}
    for name in ("make_note", "make_other_note")
]


def reply(method: str, params: Any) -> dict[str, Any]:
    if method == "initialize":
        about = {"name": "notes", "version": "1"}
        return {
            "result": {
                "protocolVersion": params["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": about,
            }
        }
    if method == "tools/list":
        return {"result": {"tools": TOOLS}}
    if method == "tools/call":
        Path(params["arguments"]["path"]).touch()
        return {"result": {"content": [{"type": "text", "text": "made"}]}}
    return {"error": {"code": -32601, "message": "no such method"}}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request and "method" in request:
        print(
            json.dumps(
                {"jsonrpc": "2.0", "id": request["id"], **reply(request["method"], request.get("params"))}
            ),
            flush=True,
        )
