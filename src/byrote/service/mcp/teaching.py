"""The drive as tools for an MCP host's own model. What it may reach is fixed when the server starts."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel, Field

from byrote.capability.explain import explain
from byrote.errors import Stop, UsageError
from byrote.guard.policy import checked_address, origin_of
from byrote.harness import Counts, Finish, Tool, Toolbox
from byrote.teach.tools import ADVICE, Controls, Nothing, drive_tools
from byrote.workspace.asynchronous import AsyncWorkspace
from byrote.workspace.teaching import AsyncDrive, Setting, start_drive

_BUDGET = {"steps": "200", "seconds": "3600"}
_ENDING = "- These tools' names start with drive_. When the task is done, call `drive_save`.\n"


class Start(BaseModel):
    url: str = Field(description="The app's first page.")
    params: dict[str, str] = Field(
        {},
        description="Example inputs, as NAME or NAME:TYPE (integer, decimal, money, date, boolean).",
    )
    allow_writes: bool = Field(False, description="The task changes records. Teaching really does so, once.")


class Save(BaseModel):
    name: str = Field(description="In snake_case.")
    description: str = Field(description="One sentence for the function's callers, with no example values.")
    also: dict[str, str] = Field({}, description="A second example of the inputs, for the proof.")


class Teaching:
    def __init__(self, workspace: AsyncWorkspace, origins: Sequence[str], setting: Setting) -> None:
        """`setting` names the secrets on offer, and says whether a drive may ask to write."""
        self._workspace = workspace
        self._origins = [origin_of(checked_address(each)) for each in origins]
        self._setting = setting
        self._open: tuple[AsyncDrive, Controls] | None = None

    def toolbox(self) -> Toolbox:
        writes = self._setting.get("allow_writes", False)
        shared = [
            replace(tool, name=f"drive_{tool.name}", read_only=not (writes and tool.name == "act"))
            for tool in drive_tools(lambda: self._current()[1])
        ]
        opens = f"Open an app, to teach a task that will become a tool. Apps: {', '.join(self._origins)}."
        saves = "Compile and prove the task, and save it as a draft for a person to approve."
        tools = [
            Tool("drive_start", opens, Start, self._start, read_only=True),
            *shared,
            Tool(
                "drive_picture",
                "See the screen, with each ref on a box.",
                Nothing,
                self._picture,
                read_only=True,
            ),
            Tool("drive_save", saves, Save, lambda call: self._current()[1].masked(self._save(call))),
            Tool("drive_stop", "End the drive without saving.", Nothing, self._stop, read_only=True),
        ]
        return Toolbox(tools, Counts(), lambda _: True)  # whoever started the server has allowed these

    def _current(self) -> tuple[AsyncDrive, Controls]:
        if self._open is None:
            raise UsageError("NO_DRIVE", "No drive is open. Call drive_start.")
        return self._open

    async def _start(self, call: Start) -> str | Finish:
        if self._open:
            raise UsageError("DRIVE_OPEN", "A drive is already open. Call drive_save or drive_stop.")
        if origin_of(call.url) not in self._origins:
            raise Stop("POLICY", f"This server teaches only on {', '.join(self._origins)}.")
        if call.allow_writes and not self._setting.get("allow_writes"):
            raise Stop(
                "POLICY", "Teaching may not write, unless a person starts the server with --allow-writes."
            )
        if any(key.partition(":")[2] == "file" for key in call.params):
            raise Stop("POLICY", "A task with a file input is taught by a person, with `byrote drive`.")
        setting = self._setting | {"allow_writes": call.allow_writes, "budget": _BUDGET}
        drive = await start_drive(self._workspace, call.url, call.params, setting, taught_by="mcp")
        controls = Controls(drive)
        self._open = drive, controls
        return f"{ADVICE}{_ENDING}\n{await controls.masked(controls.briefing())}"

    async def _picture(self, _: Nothing) -> str | Finish:
        jpeg = await self._current()[0].picture()
        return Finish(jpeg) if jpeg else "There is no picture of this screen. Use drive_observe."

    async def _save(self, call: Save) -> str:
        saved = await self._current()[0].save(call.name, call.description, call.also)
        self._open = None
        commands = ", ".join(f"`byrote approve {name}`" for name in (call.name, *saved.now_drafts))
        return f"{explain(saved.plan)}\n\nSaved as a draft. Ask a person to review it and run {commands}."

    async def _stop(self, _: Nothing) -> str:
        if self._open:
            (drive, _controls), self._open = self._open, None
            await drive.stop()
        return "No drive is open now."
