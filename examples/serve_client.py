#!/usr/bin/env python3
"""A client of `tollgate serve` that needs only the standard library.

Usage: serve_client.py [PATH_TO_TOLLGATE]
"""

from __future__ import annotations

import itertools
import json
import subprocess
import sys
from typing import Any, Callable, Dict

Message = Dict[str, Any]


class Gate:
    """Makes one request at a time. `owner` gets a card and returns the fields of its answer."""

    def __init__(self, owner: Callable[[Message], Message], program: str = "tollgate") -> None:
        self._owner = owner
        self._ids = itertools.count(1)
        self._server = subprocess.Popen(
            [program, "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )
        if self._receive().get("version") != 1:
            raise RuntimeError("this tollgate speaks another version of the protocol")

    def __enter__(self) -> Gate:
        return self

    def __exit__(self, *_: object) -> None:
        self._server.communicate()

    def decide(self, request: Message, **details: str) -> Message:
        """The outcome, whose `decision` is `allow` or `deny`. The owner sees `details` on the card."""
        request_id = self._send(type="decide", request=request, details=details)
        reply = self._reply_to(request_id)
        if reply["type"] == "card":
            self._send(type="answer", card=reply["card"]["id"], **self._owner(reply["card"]))
            reply = self._reply_to(request_id)
        return reply

    def approvals(self) -> list[Message]:
        approvals: list[Message] = self._reply_to(self._send(type="approvals"))["approvals"]
        return approvals

    def revoke(self, approval: Message) -> None:
        self._reply_to(self._send(type="revoke", approval=approval["id"]))

    def set_mode(self, mode: str) -> None:
        self._reply_to(self._send(type="set_mode", mode=mode))

    def _send(self, **message: Any) -> int:
        message_id = next(self._ids)
        print(json.dumps({"id": message_id, **message}), file=self._server.stdin, flush=True)
        return message_id

    def _receive(self) -> Message:
        line = self._server.stdout.readline() if self._server.stdout else ""
        if not line:
            raise RuntimeError("tollgate serve has ended")
        reply: Message = json.loads(line)
        if reply["type"] == "error":
            raise RuntimeError(reply["reason"])
        return reply

    def _reply_to(self, message_id: int) -> Message:
        while (reply := self._receive())["id"] != message_id:
            pass
        return reply


def scripted_owner(card: Message) -> Message:
    print(f"card: {card['items'][0]['details']}")
    if "diff" in card["details"]:
        print(f"diff: {card['details']['diff']!r}")
        return {"answer": "once"}
    if card["always"] == ["allow run cargo test"]:
        return {"answer": "session"}
    return {"answer": "no", "message": "not today"}


def main() -> None:
    with Gate(scripted_owner, *sys.argv[1:2]) as gate:

        def run(command: str) -> None:
            outcome = gate.decide({"command": command})
            print(f"{outcome['decision']} `{command}`: {outcome['reason']}")

        for command in ["git status", "cargo test", "cargo test --lib", "git push", "cat ~/.ssh/id_rsa"]:
            run(command)
        edit = gate.decide({"edit": "README.md"}, diff="-teh\n+the\n")
        print(f"{edit['decision']} the edit: {edit['reason']}")
        for approval in gate.approvals():
            if not approval["saved"]:
                gate.revoke(approval)
                print(f"revoked: {approval['rule']}")
        gate.set_mode("plan")
        run("cargo test")


if __name__ == "__main__":
    main()
