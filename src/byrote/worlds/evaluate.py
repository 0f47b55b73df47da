"""Worlds by policies by seeds, in parallel."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from multiprocessing import get_context
from pathlib import Path

from byrote.capability.budget import Budget
from byrote.errors import ByroteError, UsageError
from byrote.harness import Model, connect
from byrote.worlds.catalogue import worlds
from byrote.worlds.episode import SCRIPTED, STUCK, Played, play

_Trial = tuple[str, str | Model, int]


def evaluate(
    names: Sequence[str],
    policies: Sequence[str],
    seeds: range,
    budget: Budget,
    jobs: int,
    env_file: Path,
    tell: Callable[[str], None] = lambda _: None,
) -> list[Played]:
    """`budget` is for each episode. The stuck policy is left out where a world has no such script."""
    trials = list(product(names, [_policy(each, env_file) for each in dict.fromkeys(policies)], seeds))
    episodes: list[Played] = []
    with ProcessPoolExecutor(min(jobs, len(trials)), get_context("spawn")) as pool:
        try:
            for number, ending in enumerate(pool.map(partial(_in_worker, budget), trials), 1):
                if isinstance(ending, tuple):
                    raise ending[0](*ending[1:])
                episodes += filter(None, [ending])
                tell(f"{number} of {len(trials)} episodes: {trials[number - 1][0]}")
        finally:
            pool.shutdown(cancel_futures=True)
    return episodes


def _policy(name: str, env_file: Path) -> str | Model:
    if ":" in name:
        return connect(name, env_file)
    if name not in SCRIPTED:
        advice = f"Use {', '.join(SCRIPTED)} or a model's PROVIDER:ID."
        raise UsageError("UNKNOWN_POLICY", f"There is no policy {name!r}. {advice}")
    return name


def _in_worker(budget: Budget, trial: _Trial) -> Played | tuple[type[ByroteError], str, str] | None:
    async def run(name: str, who: str | Model, seed: int) -> Played | None:
        async with worlds()[name](seed) as scene:
            return None if who == STUCK and not scene.stuck else await play(name, scene, seed, who, budget)

    try:
        return asyncio.run(run(*trial))
    except ByroteError as error:  # in parts, since these errors cannot be unpickled
        return type(error), error.code, error.message
