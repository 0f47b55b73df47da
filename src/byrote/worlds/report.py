"""What a set of episodes comes to, as data and as Markdown."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean, pstdev
from typing import Any, TypeVar

from byrote.teach.progress import Progress
from byrote.worlds.episode import SCRIPTED, STUCK, Played

K = TypeVar("K")
Row = dict[str, Any]
_FAULTS = "invalid_arguments unknown_tools tool_errors gate_blocks denials coercions repairs nudges".split()
_LONGEST_RESULT = 200


def summary(episodes: Sequence[Played]) -> dict[str, list[Row]]:
    scores = [
        {"world": world, "policy": policy, **_scores(group)}
        for (world, policy), group in _by(episodes, lambda e: (e.world, e.policy)).items()
    ]
    by_policy = _by(episodes, lambda e: e.policy)
    return {
        "scores": scores,
        "spread": _spread(row for row in scores if row["policy"] not in SCRIPTED),
        "policies": [
            {"policy": name, **_scores(group), **_spent(group)} for name, group in by_policy.items()
        ],
        "health": [{"policy": name, **_health(group)} for name, group in by_policy.items()],
        "progress": _progress([e for e in episodes if e.flags is not None]),
        "failures": [
            {"world": e.world, "policy": e.policy, "seed": e.seed, "score": e.score, "stop": e.stop}
            for e in episodes
            if e.failed
        ],
    }


def _by(episodes: Iterable[Played], key: Callable[[Played], K]) -> dict[K, list[Played]]:
    groups = defaultdict(list)
    for episode in episodes:
        groups[key(episode)].append(episode)
    return groups


def _scores(group: Sequence[Played]) -> Row:
    scores = [episode.score for episode in group]
    return {"mean": fmean(scores), "deviation": pstdev(scores), "episodes": len(scores)}


def _spread(scores: Iterable[Row]) -> list[Row]:
    """A world on which every model scores the same tells them apart by nothing."""
    means: dict[str, dict[str, float]] = defaultdict(dict)
    for row in scores:
        means[row["world"]][row["policy"]] = row["mean"]
    return [
        {"world": world, "spread": max(each.values()) - min(each.values())}
        for world, each in means.items()
        if len(each) > 1
    ]


def _spent(group: Sequence[Played]) -> Row:
    """The cost is in US dollars, and None if a model's price is not known."""
    unpriced = any(e.tokens and e.cost is None for e in group)
    cost = None if unpriced else str(sum(e.cost or 0 for e in group))
    return {"tokens": sum(e.tokens for e in group), "cost": cost}


def _health(group: Sequence[Played]) -> Row:
    counts = {name: sum(getattr(e.counts, name) for e in group) for name in ("calls", *_FAULTS)}
    stops = Counter(e.stop.partition(":")[0] for e in group if e.stop)
    return counts | {"slips_injected": sum(e.slips.total() for e in group), "stops": dict(stops)}


def _progress(episodes: Sequence[Played]) -> list[Row]:
    """A stuck episode is one of the script that gets stuck. A healthy one scored in full."""
    kinds = {
        "stuck": [e.flags or () for e in episodes if e.policy == STUCK],
        "healthy": [e.flags or () for e in episodes if e.score == 1],
    }
    rows: list[Row] = [{"flag": flag} for flag in Progress().flags()] if episodes else []
    for row in rows:
        for kind, raised in kinds.items():
            row |= {f"{kind}_flagged": sum(row["flag"] in flags for flags in raised), kind: len(raised)}
    return rows


def score_grid(scores: Iterable[Row]) -> list[Row]:
    """A row for each world, and a column for each policy."""
    grid: dict[str, Row] = {}
    for row in scores:
        grid.setdefault(row["world"], {"world": row["world"]})[row["policy"]] = row["mean"]
    return list(grid.values())


def cells(rows: Sequence[Row]) -> list[list[str]]:
    names = list(dict.fromkeys(name for row in rows for name in row))
    return [names, *([_cell(row.get(name)) for name in names] for row in rows)]


def _cell(value: object) -> str:
    if isinstance(value, dict):
        value = ", ".join(f"{name} {count}" for name, count in value.items()) or None
    return (
        "-" if value is None else f"{value:.2f}" if isinstance(value, float) else " ".join(str(value).split())
    )


def as_markdown(facts: dict[str, list[Row]]) -> str:
    sections = [
        ("Mean scores", score_grid(facts["scores"]), "No episode was run."),
        ("Spread between models (best mean less worst)", facts["spread"], "That needs two models."),
        ("Policies and cost (US dollars)", facts["policies"], "No episode was run."),
        ("Harness health", facts["health"], "No episode was run."),
        ("Episodes in which a progress flag went up", facts["progress"], "No world had a screen."),
        ("Failing episodes", facts["failures"], "None."),
    ]
    lines = ["# Evaluation", "", f"These policies are scripts, not models: {', '.join(SCRIPTED)}."]
    for title, rows, otherwise in sections:
        head, *body = cells(rows)
        table = [head, ["---"] * len(head), *body]
        drawn = ("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in table)
        lines += ["", f"## {title}", "", *(drawn if rows else [otherwise])]
    return "\n".join(lines) + "\n"


def transcript(episode: Played) -> str:
    lines = [f"{episode.world}, {episode.policy}, seed {episode.seed}: scored {episode.score:.2f}"]
    lines.append("  " + episode.task.partition("\n")[0])
    for turn in episode.turns:
        lines.append(f"  > {turn.tool} {json.dumps(turn.arguments)}" if turn.tool else f"  > {turn.text}")
        if answer := turn.error or turn.result:
            lines.append("    " + " ".join(answer.split())[:_LONGEST_RESULT])
    return "\n".join([*lines, *([f"  {episode.stop}"] if episode.stop else [])])


def new_folder(state_dir: Path) -> Path:
    return state_dir / "evals" / f"{datetime.now(UTC):%Y%m%dT%H%M%S_%f}"


def write(episodes: Sequence[Played], folder: Path) -> Path:
    facts, report = summary(episodes), folder / "report.md"
    folder.mkdir(parents=True, exist_ok=True)
    report.write_text(as_markdown(facts), encoding="utf-8")
    (folder / "report.json").write_text(json.dumps(facts, indent=1), encoding="utf-8")
    # `asdict` would rebuild a Counter from its pairs, and count those.
    records = (asdict(e) | {"slips": dict(e.slips)} for e in episodes)
    lines = (json.dumps(record, default=str) + "\n" for record in records)
    (folder / "episodes.jsonl").write_text("".join(lines), encoding="utf-8")
    return report
