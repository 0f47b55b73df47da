"""One run as a single HTML page that needs nothing else."""

import json

from jinja2 import Environment, PackageLoader

from byrote.evidence.records import Run


def walkthrough(run: Run) -> str:
    environment = Environment(
        loader=PackageLoader("byrote.evidence", ""), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"duration": _duration, "plain": _plain}
    slowest = max((event.fields.get("ms") or 0 for event in run.events if event.type == "step"), default=0)
    return environment.get_template("walkthrough.html").render(run=run, slowest=slowest or 1)


def _duration(ms: float) -> str:
    if ms >= 1000:
        return f"{ms / 1000:.1f} s"
    return f"{ms:.0f} ms" if ms >= 10 else f"{ms:.1f} ms"


def _plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
