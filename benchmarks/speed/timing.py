from contextlib import contextmanager
from statistics import median, quantiles
from time import perf_counter

from playwright.sync_api import sync_playwright

from byrote.surfaces.browser import find_browser

WARM_UP = 5


@contextmanager
def script_page(**options):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_browser()).new_page(**options)


def interleaved(ways, cases, runs, warm_up=WARM_UP, after_each=lambda name: None):
    """Milliseconds for each way's runs. `cases` are pairs of an input and its right answer."""
    times = {name: [] for name in ways}
    for turn in range(-warm_up, runs):
        key, right = cases[turn % len(cases)]
        for name, look_up in ways.items():
            started = perf_counter()
            answer = look_up(key)
            elapsed = (perf_counter() - started) * 1000
            after_each(name)
            assert answer == right, (name, key, answer, right)
            if turn >= 0:
                times[name].append(elapsed)
    return times


def replaying(workspace, name, engine, url=None, engines=None):
    """A capability as a function from its one input to its first output."""
    (key,) = workspace.library.plan(name).capability.inputs

    def look_up(value):
        result = workspace.replay(name, {key: value}, engine, url=url)
        assert result.status == "success", result.error or result.outcome
        if engines is not None:
            engines.append(result.engine)
        return next(iter(result.outputs.values()))

    return look_up


def summary(times):
    return {
        name: {
            "p50 ms": round(median(each), 1),
            "p95 ms": round(quantiles(each, n=20, method="inclusive")[-1], 1),
            "times faster": round(median(times["script"]) / median(each), 2),
        }
        for name, each in times.items()
    }
