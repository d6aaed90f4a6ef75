"""Reads the AWS CLI: botocore's service models, and the commands that the CLI adds or removes."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .model import Field, Operation, Tool, Type, plain, reachable_fields, snake_case

Json = dict[str, Any]

#: The CLI's names for services, and for the modules that add commands to them.
RENAMED = {
    "s3": "s3api",
    "config": "configservice",
    "codedeploy": "deploy",
    "agenttoolkit": "agent-toolkit",
    "ecr_public": "ecr-public",
}


def read(package: Path) -> Tool:
    """`package` is the folder `awscli`."""
    spellings = dict(
        re.findall(r"'(\w+)',\s*'-',?\s*\): \(?\s*'([\w-]+)'", text(package, "botocore/__init__.py"))
    )
    removals = re.findall(
        r"table\.([\w-]+)',\s*remove_commands=\[(.*?)\]",
        text(package, "customizations/removals.py"),
        re.DOTALL,
    )
    removed = {(service, name) for service, names in removals for name in re.findall(r"[\w-]+", names)}
    # Sorted, so that the newest version of a service wins.
    models = {path.parts[-3]: path for path in sorted(package.glob("botocore/data/*/*/service-2.json"))}
    operations = {}
    for service, path in models.items():
        for operation in service_operations(
            RENAMED.get(service, service), json.loads(path.read_bytes()), spellings
        ):
            if operation.words not in removed:
                operations[operation.words] = operation
    services = {service for service, _ in operations}
    for words in added_commands(package / "customizations"):
        if words[0] in services:
            operations.setdefault(words, Operation(words))
    version = re.findall(r"__version__ = '(.*)'", text(package, "__init__.py"))[0]
    return Tool("aws", f"awscli {version}", list(operations.values()))


def text(package: Path, name: str) -> str:
    return (package / name).read_text(encoding="utf-8")


def added_commands(folder: Path) -> Iterator[tuple[str, str]]:
    for path in sorted(folder.rglob("*.py")):
        module = path.relative_to(folder).parts[0].removesuffix(".py")
        for name in re.findall(r"^    NAME = ['\"]([\w-]+)", path.read_text(encoding="utf-8"), re.MULTILINE):
            # The module `s3` holds `aws s3`, which is not the service's model.
            if module != "s3":
                yield RENAMED.get(module, module), name


def command_name(operation: str) -> str:
    """botocore's rule, by which `ListWebACLs` is `list-web-acls`."""
    return snake_case(re.sub(r"[A-Z]{2,}s$", lambda plural: "_" + plural[0].lower(), operation)).replace(
        "_", "-"
    )


def service_operations(service: str, model: Json, spellings: dict[str, str]) -> Iterator[Operation]:
    shapes = model["shapes"]
    types = {name: structure(name, shapes) for name, shape in shapes.items() if shape["type"] == "structure"}
    marks_reads = any(operation.get("readonly") for operation in model["operations"].values())
    for name, operation in model["operations"].items():
        output = operation.get("output", {}).get("shape", "")
        parameters = shapes.get(operation.get("input", {}).get("shape"), {}).get("members", {})
        takes_token = any(member.get("idempotencyToken") for member in parameters.values())
        signs = set()
        method = operation["http"]["method"]
        if method not in ("GET", "HEAD", "POST"):
            signs.add(f"HTTP {method}")
        if operation["http"].get("responseCode") in (201, 202) and not operation.get("readonly"):
            signs.add("HTTP status of something created or started")
        if marks_reads and operation.get("idempotent") and not operation.get("readonly"):
            signs.add("marked idempotent, and not readonly")
        yield Operation(
            words=(service, spellings.get(name) or command_name(name)),
            fields=reachable_fields([output], types),
            summary=plain(operation.get("documentation", "")),
            acts=takes_token or saves_payload(shapes.get(output, {}), shapes),
            signs_of_change=frozenset(signs),
        )


def saves_payload(output: Json, shapes: Json) -> bool:
    """The CLI writes such an output to a file that its last operand names."""
    return "payload" in output and shapes[output["members"][output["payload"]]["shape"]]["type"] == "blob"


def structure(name: str, shapes: Json) -> Type:
    found = Type()
    for member_name, member in shapes[name].get("members", {}).items():
        target = member["shape"]
        sensitive = shapes[target].get("sensitive", False)
        is_collection = shapes[target]["type"] in ("list", "map")
        while inner := shapes[target].get("member") or shapes[target].get("value"):
            target = inner["shape"]
        shape = shapes[target]
        if shape["type"] == "structure":
            found.holds.add(target)
        is_text = shape["type"] in ("string", "blob") and "enum" not in shape
        is_pair = is_collection and "value" in map(str.lower, shape.get("members", {}))
        if is_text or is_pair or shape.get("document"):
            documentation = plain(member.get("documentation", ""))
            found.fields.append(
                Field(name, member_name, documentation, sensitive or shape.get("sensitive", False))
            )
    return found
