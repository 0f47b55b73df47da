"""Chart an app, with no model and no writes."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from byrote.errors import ByroteError
from byrote.guard.policy import checked_url
from byrote.teach.explore import Explorer
from byrote.teach.explore.chart import Chart
from byrote.teach.explore.crawl import Crawl
from byrote.workspace.teaching import Setting, require_leave_to_explore, start_drive

if TYPE_CHECKING:
    from byrote.workspace.asynchronous import AsyncWorkspace


class Survey(Setting, total=False):
    consts: Mapping[str, str]
    yes: bool | Callable[[str], bool]  # it may explore another machine; or who to ask
    on_step: Callable[[str], None]


async def chart(workspace: "AsyncWorkspace", url: str, params: Mapping[str, object], how: Survey) -> Chart:
    require_leave_to_explore(checked_url(url), how.get("yes", False))
    how = how | {"allow_writes": False, "budget": {**Explorer.budget, **how.get("budget", {})}}
    async with await start_drive(workspace, url, params, how, "map") as drive:
        try:
            drawn = await Crawl(drive, how.get("consts", {}), how.get("on_step", lambda _: None)).run()
        except ByroteError as error:
            await drive.fail(error)
            raise
        await drive.end("success", outputs={"map": drawn.summary})
        return drawn
