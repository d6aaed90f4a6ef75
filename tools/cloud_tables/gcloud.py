"""Reads gcloud: its command tree in `lib/surface`, and the API clients and messages that the commands use."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from .model import Field, Operation, Tool, Type, plain, reachable_fields, stem

METHOD = re.compile(
    r"http_method='(\w+)',\s*method_id='([\w.]+)',.*?request_type_name='(\w+)',\s*response_type_name='(\w+)'",
    re.DOTALL,
)
FIELD = re.compile(r"^  (\w+) = _messages\.(String|Bytes|Message)Field\((?:'([\w.]+)')?", re.MULTILINE)
FIELD_DOCUMENTATION = re.compile(r"^    (\w+): (.*(?:\n      .*)*)", re.MULTILINE)
CHANGING_CALL = re.compile(
    r"\.(Create|Delete|Patch|Insert|Enable\w*|Write\w*FileContents|\w*FileWriter|Exec)\("
)


@dataclass(frozen=True)
class Method:
    http_method: str
    collection: str
    name: str
    request: str
    response: str
    messages: Path


def read(root: Path) -> Tool:
    """`root` is the folder that holds `VERSION` and `lib`."""
    library = root / "lib/googlecloudsdk"
    completions = text(root / "data/cli/gcloud_completions.py")
    options: dict[tuple[str, ...], set[str]] = {}
    collect_options(json.loads(completions[completions.index("{") :]), (), options)
    operations = []
    for words, source in commands(root / "lib/surface"):
        operation = Operation(words, options=frozenset(options.get(words, ())))
        if re.match("list|describe|show|get|read|tail|log$", operation.verb):
            describe(operation, source, library)
        operations.append(operation)
    return Tool("gcloud", f"google-cloud-sdk {text(root / 'VERSION').strip()}", operations)


def text(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def collect_options(
    node: dict[str, Any], words: tuple[str, ...], found: dict[tuple[str, ...], set[str]]
) -> None:
    found.setdefault(words, set()).update(node["flags"])
    for word, child in node["commands"].items():
        collect_options(child, words if not words and word in ("alpha", "beta") else (*words, word), found)


def commands(surface: Path) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each command of any release track, with the text that defines it."""
    sources: dict[tuple[str, ...], str] = {}
    for path in sorted(surface.rglob("*")):
        parts = path.relative_to(surface).with_suffix("").parts
        if path.suffix in (".py", ".yaml") and not any(part.startswith("_") for part in parts):
            partials = sorted(path.parent.glob(f"_partials/_{path.stem}_*.yaml"))
            own = [partial for partial in partials if partial.stem.rpartition("_")[0] == f"_{path.stem}"]
            words = tuple(part.replace("_", "-") for part in parts)
            sources[words] = sources.get(words, "") + "".join(map(text, [path, *own]))
    yield from sources.items()


def describe(operation: Operation, source: str, library: Path) -> None:
    named = named_methods(operation, source, library)
    methods = named or guessed_methods(operation, library)
    if methods:
        operation.fields = frozenset().union(*(response_fields(it.messages, it.response) for it in methods))
    summary = re.search(r'brief: [|>]?-?\s*(.*)|^class .*\n\s*r?"""(.*)', source, re.MULTILINE)
    operation.summary = plain(summary[1] or summary[2] or "") if summary else ""
    # A table that one release track has may be missing from another. A printer shows every field.
    tracks = len(re.findall(r"^  request:", source, re.MULTILINE))
    operation.prints_table = len(
        re.findall(r"\btable(\[.*\])?\s*\(|AddFormat\(\s*[\w.]+(?<!PRINTER)_FORMAT", source)
    ) >= max(tracks, 1)
    tables = re.findall(r"\btable(?:\[.*?\])?\s*\((.*?)(?:\n\n|\Z)", source, re.DOTALL)
    operation.columns = frozenset(re.findall(r"\w+", " ".join(tables)))
    signs = {f"HTTP {it.http_method}" for it in named if it.http_method not in ("GET", "POST")}
    signs.update(f"posts to {it.name}" for it in named if it.http_method == "POST" and not is_query(it.name))
    signs.update(f"calls {call}" for call in CHANGING_CALL.findall(source))
    signs.update(re.findall(r"base\.((?:Create|Update|Delete|Restore|Import)Command)", source))
    operation.signs_of_change = frozenset(signs)


def is_query(method: str) -> bool:
    return re.match("get|list|search|fetch|query|batchGet|aggregatedList", method) is not None


def named_methods(operation: Operation, source: str, library: Path) -> list[Method]:
    """The methods that the command names, by their collection in YAML and by their request in Python."""
    found = []
    for request in re.findall(r"^  request:.*\n((?:    .*\n|\n)+)", source, re.MULTILINE):
        names = re.findall(r"^    method: (\w+)", request, re.MULTILINE) or [
            "list" if operation.verb == "list" else "get"
        ]
        for collection in re.findall(r"\b[a-z]\w+(?:\.\w+)+", request):
            candidates = api_methods(library, collection.partition(".")[0])
            found += [it for it in candidates if it.collection == collection and it.name in names]
    requests = set(re.findall(r"\b[A-Z]\w+Request\b", source))
    if requests and not found:
        found = [it for it in product_methods(library, operation.words[0]) if it.request in requests]
    return found


def guessed_methods(operation: Operation, library: Path) -> list[Method]:
    """The product's methods whose collection and name are most like the command's words."""
    *groups, verb = operation.words
    resource = stem(groups[-1]) if groups else ""
    noun = stem(verb.partition("-")[2])

    def fits(method: Method) -> bool:
        collection = stem(method.collection.rpartition(".")[2])
        if noun:
            return stem(method.name) == stem(verb) or (collection == noun and method.name in ("get", "list"))
        is_alike = collection.endswith(resource) or resource.endswith(collection)
        return is_alike and method.name in ("get", "list") or stem(method.name) == f"get{resource}"

    def likeness(method: Method) -> int:
        return sum(stem(group) in f"{method.collection}{method.name}".lower() for group in groups)

    candidates = [method for method in product_methods(library, operation.words[0]) if fits(method)]
    best = max(map(likeness, candidates), default=0)
    candidates = [method for method in candidates if likeness(method) == best]
    exact = [it for it in candidates if stem(it.collection.rpartition(".")[2]) == resource]
    return exact or candidates


@cache
def product_methods(library: Path, product: str) -> list[Method]:
    """The methods of each API that the product's code names."""
    module = product.replace("-", "_")
    names = {product.replace("-", ""), f"cloud{product}"}
    mention = re.compile(
        r"(?:collection[:=]\s*|Get(?:Client\w+|MessagesModule)\(\s*|API(?:_NAME)? = )['\"]?([a-z]+)"
    )
    for folder in (library.parent / "surface", library / "api_lib", library / "command_lib"):
        for name in (module, module.replace("_", ""), f"cloud{module}"):
            for path in (folder / name).rglob("*"):
                if path.suffix in (".py", ".yaml"):
                    names.update(mention.findall(text(path)))
    return [method for name in sorted(names) for method in api_methods(library, name)]


@cache
def api_methods(library: Path, api: str) -> list[Method]:
    found = []
    for client in sorted(library.glob(f"generated_clients/apis/{api}/*/*_client.py")):
        messages = client.with_name(client.name.replace("_client", "_messages"))
        for http_method, method_id, request, response in METHOD.findall(text(client)):
            collection, _, name = method_id.rpartition(".")
            found.append(Method(http_method, collection, name, request, response, messages))
    return found


@cache
def response_fields(messages: Path, response: str) -> frozenset[Field]:
    return reachable_fields([response], message_types(messages))


@cache
def message_types(messages: Path) -> dict[str, Type]:
    bodies = dict(
        re.findall(r"^class (\w+)\(_messages.Message\):\n((?:(?: .*)?\n)+)", text(messages), re.MULTILINE)
    )
    return {name: message_type(name, body, bodies) for name, body in bodies.items()}


def message_type(name: str, body: str, bodies: dict[str, str]) -> Type:
    # The first docstring is the message's own. Classes within it stand for its maps.
    documentation = dict(FIELD_DOCUMENTATION.findall(body.partition('"""')[2].partition('"""')[0]))
    found = Type(holds=set(re.findall(r"^ {4,}\w+ = _messages.MessageField\('(\w+)'", body, re.MULTILINE)))
    for field_name, _, target in FIELD.findall(body):
        meaning = plain(documentation.get(field_name, ""))
        if re.search(r"input[ -]only|write[ -]only", meaning, re.IGNORECASE):
            continue
        if target in bodies:
            found.holds.add(target)
        if target not in bodies or "\n  value = _messages.StringField" in bodies[target]:
            found.fields.append(Field(name, field_name, meaning))
    return found
