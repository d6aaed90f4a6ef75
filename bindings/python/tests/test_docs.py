"""Runs the examples of `docs/python.md`."""

import asyncio
import re
from pathlib import Path

import pytest
import test_claude_agent_sdk
import test_langchain
import test_openai_agents
import test_pydantic_ai
from world import CALLS, read_file, run_shell

import model

SECTIONS = re.split(r"^#+ ", Path("/opt/shared/python.md").read_text(), flags=re.MULTILINE)
EXAMPLES = {
    section.partition("\n")[0]: code
    for section in SECTIONS
    if (code := "".join(re.findall(r"^```python\n(.*?)^```", section, re.MULTILINE | re.DOTALL)))
}
MODELS = {
    "LangChain": test_langchain.scripted,
    "Pydantic AI": test_pydantic_ai.scripted,
    "OpenAI Agents SDK": test_openai_agents.scripted,
}
CLAUDE = "Claude Agent SDK"


def run(code, **names):
    exec(code, names)  # noqa: S102
    return names


@pytest.mark.parametrize("keyword", ["def", "async def"])
def test_the_first_example(capsys, keyword):
    names = run(EXAMPLES["Python"].replace("def ask", f"{keyword} ask"))
    assert capsys.readouterr().out == "delete_file {'target_file': 'a.txt', 'why': 'stale'}\n"
    assert names["gate"].request_permission("run_terminal_command", {"command": "rm -fr a"}) is False


@pytest.mark.parametrize("title", sorted(EXAMPLES.keys() - {"Python", CLAUDE, *MODELS}))
def test_an_example_that_stands_alone(title):
    run(EXAMPLES[title])


@pytest.mark.parametrize("title", MODELS)
def test_an_adapter(world, title):
    tools = {"run_shell": run_shell, "read_file": read_file}
    names = run(EXAMPLES[title], gate=world.gate(), model=MODELS[title](), ask=world.owner, **tools)
    if "main" in names:
        asyncio.run(names["main"]())
    assert world.made() == ["allowed", "yes"] and len(world.log()) == 5


def test_claude_codes_adapter(world, monkeypatch):
    scripted = model.Model([("Bash", input) for _, input in CALLS[:2]])
    for name, value in test_claude_agent_sdk.environment(scripted).items():
        monkeypatch.setenv(name, value)
    asyncio.run(run(EXAMPLES[CLAUDE], gate=world.gate())["main"]())
    assert world.made() == ["allowed"]
