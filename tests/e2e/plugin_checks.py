"""What holds for both agents whose hook is JavaScript."""

import shutil

import world
from common_cases import Client
from world import HOME, expect_made

# It fails as the call's text says, and last deletes itself.
FAILING = """#!/bin/sh
case $(cat) in
*open/slow*) exec sleep 60 ;;
*open/junk*) echo junk ;;
*open/odd*) echo '{"decision": "yes", "reason": ""}' ;;
*open/silent*) ;;
*open/status*) echo '{"decision": "allow", "reason": ""}'; rm "$0"; exit 1 ;;
esac
"""


def every_failure_blocks(client: Client) -> None:
    """The binary's folder has a name that would be code, were it not kept as text."""
    copy = HOME / "a \"b\" 'c' `d` ${e} \\ \u2028 */" / "tollgate"
    copy.parent.mkdir()
    shutil.copy("/opt/bin/tollgate", copy)
    client.configure()
    world.install(client.name, program=str(copy))
    copy.write_text(FAILING)
    client.registration.write_text(client.registration.read_text().replace("30_000", "2_000"))
    told = {
        "slow": "no answer in 2 seconds",
        "junk": "JSON",
        "odd": "no decision",
        "silent": "JSON",
        "status": "ended with 1",
        "missing": "ENOENT",
    }
    results = client.run([client.command(f"touch open/{name}") for name in told])
    expect_made()
    assert all(text in result for text, result in zip(told.values(), results, strict=True))
