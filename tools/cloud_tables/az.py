"""Reads azure-cli: the generated commands in `aaz`, which hold their schemas, and each module's command table."""

import ast
import json
import re
from collections.abc import Iterator
from pathlib import Path

from . import azure_sdk
from .model import Field, Operation, Tool, plain, stem

READ_VERB = re.compile("list|show|get|exists")
CHANGING_CALL = re.compile(
    r"\.(begin_(?!get|list)\w+|create\w*|delete\w*|regenerate\w*|write|Popen|check_output)\("
)
SCHEMA_FIELD = re.compile(r"(\w+)\.(\w+) = AAZ(Str|Dict|List|FreeFormDict)Type\(([^)]*)\)")


def read(packages: Path) -> Tool:
    """`packages` is the folder that holds `azure`."""
    operations: dict[tuple[str, ...], Operation] = {}
    for folder in sorted((packages / "azure/cli/command_modules").glob("*/")):
        for operation in [*generated_commands(folder), *Module(folder, packages).commands()]:
            merge(operations.setdefault(operation.words, operation), operation)
    version = json.loads(text(packages / "azure/cli/core/commandIndex.latest.json"))["version"]
    return Tool("az", f"azure-cli {version}", list(operations.values()))


def text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig")


def merge(known: Operation, other: Operation) -> None:
    """A module may replace a generated command with its own, which mostly wraps it."""
    if other.fields is not None:
        known.fields = other.fields | (known.fields or frozenset())
    known.options |= other.options
    known.signs_of_change |= other.signs_of_change


def generated_commands(folder: Path) -> Iterator[Operation]:
    for path in sorted(folder.glob("aaz/latest/**/_*.py")):
        source = text(path)
        registered = re.search(r'@register_command\(\s*"(.*?)"', source)
        if path.name.startswith("__"):
            continue
        # One that is not registered here is registered by a class that extends it, under the same words.
        parts = path.relative_to(folder / "aaz/latest").with_suffix("").parts
        words = registered[1].split() if registered else [part.strip("_").replace("_", "-") for part in parts]
        operation = Operation(tuple(words))
        if READ_VERB.match(operation.verb):
            # The CLI leaves fields that are marked secret out of its output, unless the command says otherwise.
            shows_secrets = "secret_hidden=False" in source
            operation.fields = frozenset(
                Field(owner, name, sensitive='"secret": True' in settings)
                for owner, name, kind, settings in SCHEMA_FIELD.findall(source)
                if (shows_secrets or '"secret": True' not in settings) and (kind == "Str" or "env" in name)
            )
            operation.summary = plain(re.findall(r'\(AAZ\w*Command\):\s*(?:"""(.*))?', source)[0])
            operation.options = frozenset(re.findall(r'"(--[\w-]+)"', source))
            http_methods = re.findall(r'def method\(self\):\s*return "(\w+)"', source)
            operation.signs_of_change = frozenset(
                f"HTTP {it}" for it in http_methods if it not in ("GET", "HEAD")
            )
        yield operation


def first_text(call: ast.Call, position: int = 0) -> str | None:
    argument = call.args[position] if len(call.args) > position else None
    return argument.value if isinstance(argument, ast.Constant) and isinstance(argument.value, str) else None


def blocks(tree: ast.AST, opener: str) -> Iterator[tuple[ast.Call, list[ast.Call]]]:
    """Each `with self.OPENER(…) as g`, and the calls on `g` within it."""
    for node in ast.walk(tree):
        if not isinstance(node, ast.With):
            continue
        head, variable = node.items[0].context_expr, node.items[0].optional_vars
        if variable and isinstance(head, ast.Call) and ast.unparse(head.func).endswith(f".{opener}"):
            calls = [it for it in ast.walk(node) if isinstance(it, ast.Call)]
            yield head, [it for it in calls if ast.unparse(it.func).startswith(f"{ast.unparse(variable)}.")]


class Module:
    """The commands that a module declares in Python. Their names lead to the SDK's methods, or to none."""

    def __init__(self, folder: Path, packages: Path) -> None:
        paths = [
            path
            for path in sorted(folder.rglob("*.py"))
            if not {"aaz", "tests"} & set(path.parts[len(folder.parts) :])
        ]
        self.sources = [text(path) for path in paths]
        everything = "\n".join(self.sources)
        self.functions: dict[str, str] = {}
        for body, name in re.findall(r"^(def (\w+)\(.*\n(?:(?:[ )].*)?\n)+)", everything, re.MULTILINE):
            self.functions[name] = self.functions.get(name, "") + body
        self.packages = [
            packages / "azure/mgmt" / name
            for name in sorted(set(re.findall(r"azure\.mgmt\.(\w+)", everything)))
        ]
        if not self.packages:
            self.packages = [packages / "azure/mgmt" / folder.name]
        self.options: dict[str, set[str]] = {}
        for tree in self.trees("argument_context("):
            for head, calls in blocks(tree, "argument_context"):
                spellings = re.findall(r"'(--[\w-]+)'", " ".join(map(ast.unparse, calls)))
                self.options.setdefault(first_text(head) or "", set()).update(spellings)

    def trees(self, marker: str) -> Iterator[ast.Module]:
        return (ast.parse(source) for source in self.sources if marker in source)

    def commands(self) -> Iterator[Operation]:
        for source in self.sources:
            for name in re.findall(
                r"""(?:command_table\[|register_command\(\s*)['"]([a-z][\w -]+)['"]""", source
            ):
                yield Operation(tuple(name.split()))
        for tree in self.trees("command_group("):
            assignments = [node for node in ast.walk(tree) if isinstance(node, ast.Assign)]
            variables = {ast.unparse(node.targets[0]): ast.unparse(node.value) for node in assignments}
            for head, calls in blocks(tree, "command_group"):
                for call in calls:
                    group, verb = first_text(head), first_text(call)
                    if group is not None and verb and "command" in ast.unparse(call.func):
                        operation = Operation(tuple(f"{group} {verb}".split()))
                        if READ_VERB.match(operation.verb):
                            declaration = f"{ast.unparse(head)} {ast.unparse(call)}"
                            self.describe(operation, first_text(call, 1) or "get", declaration, variables)
                        yield operation

    def describe(
        self, operation: Operation, handler: str, declaration: str, variables: dict[str, str]
    ) -> None:
        body = self.functions.get(handler, "")
        # The command's type names its class in the SDK, or a function that picks the client's attribute.
        context = declaration + " ".join(variables.get(name, "") for name in re.findall(r"\w+", declaration))
        factories = " ".join(
            self.functions.get(name, "") for name in re.findall(r"client_factory=(\w+)", context)
        )
        helpers = " ".join(self.functions.get(name, "") for name in re.findall(r"(\w+)\(", body))
        owners = re.findall(r"#(\w+)Operations", context) + re.findall(
            r"\.(\w+)", f"{factories} {body} {helpers}"
        )
        stems = {stem(name) for name in [*owners, *operation.words[-2:-1]]}
        called = set(re.findall(r"""[.'"]((?:get|list)\w*)['"(,]""", body)) | {handler}
        methods = [
            method
            for package in self.packages
            for owner, by_name in azure_sdk.methods(package).items()
            for name, method in by_name.items()
            if owner in stems and name in called
        ]
        if methods:
            operation.fields = frozenset().union(*(method.fields() for method in methods))
        parameters = re.findall(r"[(,]\s*(\w+)", body.partition("):")[0])
        operation.options = frozenset(self.options.get(operation.name, ())) | {
            f"--{it.replace('_', '-')}" for it in parameters
        }
        signs = {f"HTTP {it.http_method}" for it in methods if it.http_method not in ("GET", "HEAD")}
        operation.signs_of_change = frozenset(
            signs | {f"calls {call}" for call in CHANGING_CALL.findall(body)}
        )
