"""A whole conversation through tools/relay.py, answered from the command line."""

import asyncio
import subprocess
import sys
from pathlib import Path

from pydantic import BaseModel

from byrote.capability.budget import Budget
from byrote.guard.budget import Meter
from byrote.harness import Finish, Model, Tool, run

RELAY = [sys.executable, Path(__file__).parents[1] / "tools/relay.py"]


class Guess(BaseModel):
    number: int


async def guess(arguments):
    return Finish("won") if arguments.number == 7 else "Higher."


async def test_a_shell_can_be_the_model(tmp_path):
    async def shell(command, *words):
        return await asyncio.to_thread(
            subprocess.check_output, [*RELAY, command, tmp_path, *words], text=True
        )

    with subprocess.Popen([*RELAY, "serve", "0", tmp_path], stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip().removeprefix("OPENAI_BASE_URL=")
            assert "Nothing came" in await shell("next", "--wait", "0")
            episode = asyncio.create_task(
                run(
                    Model("openai", "relay", url, None),
                    instructions="Play fair.",
                    task="Find the number.",
                    tools=[Tool("guess", "Try a number.", Guess, guess, read_only=True)],
                    meter=Meter(Budget()),
                    on_event=lambda _: None,
                )
            )
            first = await shell("next")
            assert all(text in first for text in ("Play fair.", "Find the number.", "guess: Try a number."))
            assert await shell("answer", "guess", '{"number": 3}') == "## tool\nHigher.\n"
            assert "calling one of these tools" in await shell("answer", "--text", "Hm.")
            assert await shell("answer", "guess", '{"number": 7}') == "The conversation is over.\n"
            assert (await episode).value == "won"
        finally:
            server.terminate()
    transcript = (tmp_path / "transcript.md").read_text()
    assert transcript.count("## assistant") == 3 and transcript.count("Play fair.") == 1
