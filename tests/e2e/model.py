"""A scripted model on loopback. It makes one tool call for each request, then says "done".

It speaks the streaming forms of Anthropic's Messages, OpenAI's Responses and Chat Completions, and
Gemini's generateContent.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

# A tool and its arguments, or a function that finds them in the text of the request.
Step = tuple[str, Any]
Json = dict[str, Any]


def messages_events(step: Step | None, number: int) -> list[Json]:
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "done"}
    if step:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": "mock",
        "content": [],
        "usage": usage,
    }
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if step else "end_turn"},
            "usage": usage,
        },
        {"type": "message_stop"},
    ]


def responses_events(step: Step | None, number: int) -> list[Json]:
    """Text as arguments calls a free-form tool, and `space/name` one in a namespace."""
    item: Json = {
        "type": "message",
        "role": "assistant",
        "id": f"msg_{number}",
        "content": [{"type": "output_text", "text": "done"}],
    }
    if step and isinstance(step[1], str):
        item = {"type": "custom_tool_call", "call_id": f"call_{number}", "name": step[0], "input": step[1]}
    elif step:
        space, _, name = step[0].rpartition("/")
        item = {
            "type": "function_call",
            "call_id": f"call_{number}",
            "name": name,
            "arguments": json.dumps(step[1]),
        }
        item |= {"namespace": space} if space else {}
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{number}"}},
    ]


def gemini_events(step: Step | None, _number: int) -> list[Json]:
    part = {"functionCall": {"name": step[0], "args": step[1]}} if step else {"text": "done"}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


def chat_events(step: Step | None, number: int) -> list[Json]:
    delta: Json = {"role": "assistant", "content": "done"}
    if step:
        function = {"name": step[0], "arguments": json.dumps(step[1])}
        call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [call]}
    chunk = {"id": f"chat_{number}", "object": "chat.completion.chunk", "created": 1, "model": "mock"}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if step else "stop"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return [
        chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        chunk | {"choices": [end], "usage": usage},
    ]


PROTOCOLS = {
    "/chat/completions": chat_events,
    "/messages": messages_events,
    "/responses": responses_events,
    ":streamGenerateContent": gemini_events,
}


class Model(ThreadingHTTPServer):
    def __init__(self, steps: list[Step]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.steps = steps
        self.requests: list[Json] = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def results(self) -> list[str]:
        """What the agent told the model about each step. Every step must have been reached."""
        last = self.requests[-1]
        blocks = [
            part
            for turn in last.get("messages", [])
            if isinstance(turn.get("content"), list)
            for part in turn["content"]
        ]
        found = [block["content"] for block in blocks if block["type"] == "tool_result"]
        found += [turn["content"] for turn in last.get("messages", []) if turn["role"] == "tool"]
        found += [
            item["output"] for item in last.get("input", []) if item.get("type", "").endswith("call_output")
        ]
        found += [
            part["functionResponse"]
            for turn in last.get("contents", [])
            for part in turn["parts"]
            if "functionResponse" in part
        ]
        results = [json.dumps(result) for result in found]
        print("The model was told:", *results, sep="\n  ")
        assert len(results) == len(self.steps), f"{len(results)} results for {len(self.steps)} steps"
        return results


class Handler(BaseHTTPRequestHandler):
    server: Model

    def log_message(self, *_: Any) -> None:
        pass

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        events = next(
            (make for end, make in PROTOCOLS.items() if self.path.split("?")[0].endswith(end)), None
        )
        if not events:
            return self.send_error(404)
        request, step, number = json.loads(body), None, len(self.server.requests)
        # Requests for titles and summaries offer no tools.
        if request.get("tools"):
            self.server.requests.append(request)
            step = self.server.steps[number] if number < len(self.server.steps) else None
        if step and callable(step[1]):
            step = step[0], step[1](body.decode())
        named = (
            (f"event: {event['type']}\n" if "type" in event else "", event) for event in events(step, number)
        )
        stream = "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in named).encode()
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("content-length", str(len(stream)))
        self.end_headers()
        self.wfile.write(stream)
