"""Reads the operations and models of the `azure.mgmt` packages, which azure-cli's older commands call."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .model import Field, Type, plain, reachable_fields, stem

ATTRIBUTE = re.compile(r":ivar (\w+):(.*?):vartype \1:(.*?)(?=\n    :|\"\"\")", re.DOTALL)


@dataclass(frozen=True)
class Method:
    http_method: str
    returns: tuple[str, ...]
    models: Path

    def fields(self) -> frozenset[Field]:
        return reachable_fields(self.returns, model_types(self.models))


def classes(source: str) -> list[tuple[str, str, str]]:
    """The name, bases and body of each class."""
    return re.findall(r"^class (\w+)(\([^)]*\))?:.*\n((?:(?: .*)?\n)+)", source, re.MULTILINE)


@cache
def methods(package: Path) -> dict[str, dict[str, Method]]:
    """By the stem of the client's attribute, such as `firewall_rules`, and then by name."""
    found: dict[str, dict[str, Method]] = {}
    # Sorted, so that the newest version of an API wins.
    for path in sorted(package.rglob("operations/_*operations.py")):
        if "aio" in path.parts:
            continue
        source = path.read_text(encoding="utf-8")
        http_methods = dict(
            re.findall(r'^def (build_\w+)\(.*?method="(\w+)"', source, re.MULTILINE | re.DOTALL)
        )
        for name, _, body in classes(source):
            for definition in body.split("\n    def ")[1:]:
                returns = re.search(r":rtype:(.*?):raises", definition, re.DOTALL)
                builder = re.search(r"\bbuild_\w+_request", definition)
                if returns and builder:
                    models = tuple(re.findall(r"models\.(\w+)", returns[1]))
                    method = Method(http_methods.get(builder[0], ""), models, path.parent.parent / "models")
                    found.setdefault(stem(name.removesuffix("Operations")), {})[
                        definition.partition("(")[0]
                    ] = method
    return found


@cache
def model_types(folder: Path) -> dict[str, Type]:
    found = classes("".join(path.read_text(encoding="utf-8") for path in sorted(folder.glob("_models*.py"))))
    bodies = {name: body for name, _, body in found}
    types = {name: model_type(name, body, bodies) for name, body in bodies.items()}
    for name, bases, _ in found:
        for base in re.findall(r"\w+", bases):
            # A service may answer with any kind of such a class.
            if "sub-classes" in bodies.get(base, ""):
                types[base].holds.add(name)
    return types


def model_type(name: str, body: str, bodies: dict[str, str]) -> Type:
    found = Type()
    for attribute, documentation, kind in ATTRIBUTE.findall(body):
        visibility = re.search(
            rf"^    {attribute}: [^=]*= rest_field\([^)]*visibility=\[(.*?)\]", body, re.MULTILINE
        )
        if visibility and '"read"' not in visibility[1]:
            continue
        held = [model for model in re.findall(r"models\.(\w+)", kind) if model in bodies]
        found.holds.update(held)
        is_pair = "list[" in kind and any(":ivar value:" in bodies[model] for model in held)
        if is_pair or ("models." not in kind and re.search("str|bytes", kind)):
            found.fields.append(Field(name, attribute, plain(documentation)))
    return found
