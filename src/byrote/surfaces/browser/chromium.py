"""Finding, starting and stopping a Chromium-family browser."""

import asyncio
import json
import os
import shutil
import signal
from contextlib import suppress
from pathlib import Path

from byrote.errors import SetupError
from byrote.surfaces.browser.devtools import NoAnswer, Pipe

DEAD_PROXY = "byrote.invalid"
WIDTH, HEIGHT = 1280, 900

_SHELLS = ("chromium-headless-shell", "chrome-headless-shell")
_BROWSERS = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge"),
    *(
        f"/Applications/{name}.app/Contents/MacOS/{name}"
        for name in ("Google Chrome", "Chromium", "Microsoft Edge")
    ),
)
_CACHED_SHELLS = ("chromium_headless_shell-*/*/*headless[-_]shell",)
_CACHED_BROWSERS = ("chromium-*/*/chrome", "chromium-*/*/*.app/Contents/MacOS/*")

_FEATURES_OFF = (
    # Every frame stays in its window's process, under that window's interception.
    "IsolateOrigins,site-per-process,IsolateSandboxedIframes,OriginKeyedProcessesByDefault",
    # Each of these adds milliseconds to a click or a page load.
    "RenderDocument,BackForwardCache,PaintHolding,DeferRendererTasksAfterInput",
    # These send requests that no page asked for, or change those that it did.
    "Prerender2,HttpsUpgrades,Translate,MediaRouter,OptimizationHints,AutofillServerCommunication",
    "HttpsFirstBalancedModeAutoEnable",
    # With interception on, Chromium 155 aborts a preflighted request that is redirected.
    "AvoidCorsURLLoaderRestartOnRedirect",
    # Relayed pages have no address, so they would be refused their own intranet.
    "LocalNetworkAccessChecks",
)
_FLAGS = (
    "--remote-debugging-pipe",
    f"--disable-features={','.join(_FEATURES_OFF)}",
    f"--host-resolver-rules=MAP {DEAD_PROXY} ~NOTFOUND",
    f"--proxy-server={DEAD_PROXY}:1",  # the browser's own services reach nothing
    f"--window-size={WIDTH},{HEIGHT}",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--blink-settings=lazyLoadEnabled=false",
    "--allow-pre-commit-input",
    "--disable-auto-reload",
    "--disable-back-forward-cache",
    "--disable-background-networking",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-breakpad",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-extensions",
    "--disable-field-trial-config",
    "--disable-hang-monitor",
    "--disable-ipc-flooding-protection",
    "--disable-popup-blocking",
    "--disable-renderer-backgrounding",
    "--disable-shared-workers",
    "--disable-site-isolation-trials",
    "--disable-smooth-scrolling",
    "--disable-sync",
    "--no-default-browser-check",
    "--no-first-run",
    "--no-startup-window",
    "--password-store=basic",
    "--use-mock-keychain",
)
_HEADLESS_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--enable-features=NetworkServiceInProcess2",  # saves about a fifth of each page load
    "--mute-audio",
    # With no mouse attached, pages would be told that nothing can hover.
    "--blink-settings=lazyLoadEnabled=false,primaryHoverType=2,availableHoverTypes=2,"
    "primaryPointerType=4,availablePointerTypes=4",
)
# The browser wants its pipe on descriptors 3 and 4. The shell outlives us if we are killed, and cleans up.
_RUN_THEN_CLEAN = '"$@" 3<&0 4>&1 </dev/null >/dev/null; rm -rf -- "$0"'
_PREFERENCES = {
    "plugins": {"always_open_pdf_externally": True},
    "credentials_enable_service": False,
    "net": {"network_prediction_options": 2},
    "webrtc": {"ip_handling_policy": "disable_non_proxied_udp"},
}


def find_browser(headed: bool = False) -> Path | None:
    """The browser to run: `BYROTE_BROWSER`, else an installed one, else one that Playwright fetched."""
    chosen = os.environ.get("BYROTE_BROWSER")
    for name in [chosen] if chosen else _BROWSERS if headed else _SHELLS + _BROWSERS:
        if found := shutil.which(name):
            return Path(found)
    if chosen:
        return None
    caches = (Path.home() / ".cache/ms-playwright", Path.home() / "Library/Caches/ms-playwright")
    for pattern in _CACHED_BROWSERS if headed else _CACHED_SHELLS + _CACHED_BROWSERS:
        if fetched := [path for cache in caches for path in cache.glob(pattern)]:
            return max(fetched)
    return None


async def launch(profile: Path, headed: bool) -> Pipe:
    """Start a browser. It exits by itself when this process's end of the pipe closes."""
    program = find_browser(headed)
    if program is None:
        raise SetupError(
            "NO_BROWSER",
            f"No browser was found{' at BYROTE_BROWSER' if os.environ.get('BYROTE_BROWSER') else ''}. "
            "Install one with `apt install chromium` or `brew install --cask google-chrome`, "
            "or set BYROTE_BROWSER to the path of Chromium, Chrome or Edge.",
        )
    (profile / "Default").mkdir()
    (profile / "Default/Preferences").write_text(json.dumps(_PREFERENCES))
    flags = [*_FLAGS, *(() if headed else _HEADLESS_FLAGS), f"--user-data-dir={profile}"]
    if os.geteuid() == 0 or os.environ.get("BYROTE_NO_SANDBOX") == "1":
        flags.append("--no-sandbox")  # Chromium refuses to run its sandbox as root
    process, pipe = await asyncio.get_running_loop().subprocess_exec(
        Pipe,
        *("/bin/sh", "-c", _RUN_THEN_CLEAN, profile, program, *flags),
        env={name: value for name, value in os.environ.items() if not name.startswith("BYROTE_")},
        start_new_session=True,
    )
    pipe.process = process
    try:
        async with asyncio.timeout(60):
            await pipe.root.ask(
                "Target.setAutoAttach",
                autoAttach=True,
                waitForDebuggerOnStart=True,
                flatten=True,
                filter=[{"type": "page"}],
            )
    except (NoAnswer, TimeoutError):
        await kill(pipe)
        raise SetupError("BROWSER_FAILED", _why_not(program, pipe.last_words, headed)) from None
    return pipe


async def kill(pipe: Pipe) -> None:
    """The profile is thrown away, so nothing needs an orderly exit, and no paused request gets out."""
    if not pipe.exited.is_set():
        with suppress(ProcessLookupError):
            os.killpg(pipe.process.get_pid(), signal.SIGKILL)
        await pipe.exited.wait()
    pipe.process.close()


def _why_not(program: Path, output: bytes, headed: bool) -> str:
    said = output.decode(errors="replace").strip()
    if "sandbox" in said.lower():
        advice = (
            "Its sandbox is unavailable: allow user namespaces, or set BYROTE_NO_SANDBOX=1 to go without."
        )
    elif headed:
        advice = "Showing a browser needs a display: check DISPLAY, or leave out --headed."
    else:
        advice = "Check that it runs, or set BYROTE_BROWSER to another browser."
    return f"{program} did not start. {advice} It said: {said[-400:] or 'nothing'}"
