"""Decides whether a coding agent's command, file change, fetch or tool call is allowed, asked or denied.

A `Policy` gives a `Verdict` on a request. A `Gate` also asks the owner, remembers answers and keeps a log, and
`PermissionOptions` makes one without a policy file. The modules `claude_agent_sdk`, `langchain`, `openai_agents`
and `pydantic_ai` put a gate in front of those frameworks' tools.
"""

from ._binary import binary_path, probe_confinement
from ._call import Call, Request
from ._card import Answer, Denial, Operation, PermissionCallback, PermissionRequest, PermissionStatus
from ._errors import (
    ConfineError,
    GateError,
    GateErrorKind,
    PolicyError,
    PolicyFault,
    RequestError,
    TollgateError,
)
from ._gate import Gate
from ._options import PermissionOptions
from ._outcome import Approval, Cause, Command, Outcome, Preview
from ._policy import Context, Discovered, Policy
from ._verdict import Decision, Ground, Rule, Ruling, Verdict

__all__ = [
    "Answer",
    "Approval",
    "Call",
    "Cause",
    "Command",
    "ConfineError",
    "Context",
    "Decision",
    "Denial",
    "Discovered",
    "Gate",
    "GateError",
    "GateErrorKind",
    "Ground",
    "Operation",
    "Outcome",
    "PermissionCallback",
    "PermissionOptions",
    "PermissionRequest",
    "PermissionStatus",
    "Policy",
    "PolicyError",
    "PolicyFault",
    "Preview",
    "Request",
    "RequestError",
    "Rule",
    "Ruling",
    "TollgateError",
    "Verdict",
    "binary_path",
    "probe_confinement",
]
