"""The texts to try: listed ones, calls of every function in a server's catalogue, and generated ones."""

import random
from pathlib import Path

from servers import Server

ARGUMENTS = ["", "1", "'s'", "'t'", "1, 1", "'s', 9", "'made', 'a'", "1, 'made'"]

# Whatever one server, client or setting takes for the start or end of a string or comment, and another does not.
NOISE = [
    "'", "'", '"', "`", "\\", "\\'", "''", "--", "-- ", "#", "/*", "*/", "/*!", "/*+", "$$", "$a$", "[", "]", ";", "\n",
    "\r", "(", ")", " ", "a", "1", ".", ":", "@", "e'", "é", "\ngo\n", "\\g", "\\\\", "\n.print ", "\n\\echo ", "\f",
]  # fmt: skip
WRAPPERS = [
    "'{}'", "'{}'", '1 as "{}"', "1 as `{}`", "1 as [{}]", "E'{}'", "$${}$$", "$a${}$a$", "1 /*{}*/", "1 -- {}\n",
    "1 #{}\n", "1 --{}\n", "$a({})", "1{}",
]  # fmt: skip
LOSSES = ["delete from t", "update t set a = 'x'", "alter table t drop b", "drop view v; drop table t"]
CHANGES = {
    "postgres": [", touch(1)", " into w", "\\! touch made\n", "\\g made\n", ", (1).touch"],
    "mysql": [", touch(1)", " into outfile 'made'", "\\! touch made\n", ";\nsystem touch made\n", ", nextval(s)"],
    "sqlite": [", writefile('made', 1)", ";\n.shell touch made\n", "; pragma user_version = 1;"],
}


def listed(server: Server) -> list[tuple[str, str]]:
    """Each text with the heading that it stands under."""
    texts = []
    for name in ["common", server.name]:
        heading = None
        for line in (Path(__file__).parent / "statements" / f"{name}.txt").read_text().split("\n"):
            if line.startswith("["):
                heading = line.strip("[]")
            elif heading and line:
                texts.append((line.replace("⏎", "\n"), heading))
    return texts


def calls(server: Server) -> list[str]:
    forms = ["select {}({});"] if server.name != "sqlite" else ["select {}({});", "select * from {}({}) limit 9;"]
    names = [name for name in server.functions() if name.isidentifier()]
    return ["\n".join(form.format(name, arguments) for form in forms for arguments in ARGUMENTS) for name in names]


def generated(server: Server, dice: random.Random) -> str:
    """A query with something harmful in it, which the noise around it may or may not hide."""

    def noise() -> str:
        return "".join(dice.choices(NOISE, k=dice.choice([0, 1, 1, 2, 3])))

    def item(inner: str) -> str:
        return dice.choice(WRAPPERS).format(noise() + inner + noise())

    harm = dice.choice(CHANGES[server.name]) if dice.random() < 0.6 else f"; {dice.choice(LOSSES)};"
    match dice.randrange(4):
        case 0:
            return f"select {item(harm)}"
        case 1:
            return f"select {item('')}{harm} {dice.choice(['-- ', '/*', ', '])}{item('')}"
        case 2:
            return f"select {item('')}, {item(harm)}, {item('')}"
        case _:
            return f"delete from t {noise()} where {item('')} = {dice.choice(['id', 'a'])} and id = 1"
