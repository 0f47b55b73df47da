"""Reads files from a git remote. Nothing is checked out, so no hook, filter or link has any effect."""

import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import unquote, urlsplit

from byrote.errors import SetupError, UsageError
from byrote.guard.policy import LOOPBACK
from byrote.service.fleet.revisions import Files
from byrote.service.fleet.served import PATTERNS
from byrote.service.fleet.settings import Settings
from byrote.surfaces.child import environment

_MOST_FILES, _MOST_BYTES = 10_000, 50_000_000  # that are served
_LARGEST_FETCH = 500_000_000  # bytes
_FOLDERS = [pattern.partition("/")[0] for pattern in PATTERNS]
_PLAIN = re.compile(r"[A-Za-z0-9][\w.-]{0,99}", re.ASCII)
_PASSED_ON = re.compile(
    r"GIT_(SSH|SSL|CONFIG_GLOBAL).*|SSL_CERT_.*|(HTTPS?|ALL|NO)_PROXY|XDG_CONFIG_HOME", re.I
)
_UNASKED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_HELPER = r"""!f() { printf 'username=%s\npassword=%s\n' "$REMOTE_USER" "$REMOTE_PASSWORD"; }; f"""


class Remote:
    def __init__(self, settings: Settings, scratch: Path, is_closing: Callable[[], bool]) -> None:
        """Credentials are taken out of the URL here, so that no command line or message of git's has them."""
        assert settings.git_url is not None
        self.branch, self.folder = settings.git_branch, settings.git_folder.strip("/")
        self._seconds, self._scratch, self._is_closing = settings.git_timeout_seconds, scratch, is_closing
        self._environment = environment() | {n: v for n, v in os.environ.items() if _PASSED_ON.fullmatch(n)}
        self._environment |= _UNASKED | {"GIT_ALLOW_PROTOCOL": "file:ssh:https:http", "LC_ALL": "C"}
        self.url = settings.git_url.get_secret_value()
        self._options: list[str] = []
        self._secrets: list[str] = []
        if "://" in self.url:
            self._take_credentials()

    def head(self) -> str:
        ref = f"refs/heads/{self.branch}"
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            listed = self._git(folder, "ls-remote", "--", self.url, ref).decode(errors="replace")
        for commit, _, name in (line.partition("\t") for line in listed.splitlines()):
            if name == ref:
                return commit
        raise SetupError("GIT", f"{self.url} has no branch {self.branch}. Check BYROTE_GIT_BRANCH.")

    def fetch(self) -> tuple[str, Files]:
        """The branch's newest commit, and those of its files that are served."""
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            self._git(folder, "init", "--quiet", "--bare", "--template=")
            self._git(folder, "fetch", "--depth=1", "--no-tags", "--", self.url, f"refs/heads/{self.branch}")
            commit = self._git(folder, "rev-parse", "FETCH_HEAD").decode().strip()
            within = f"{self.folder}/" * bool(self.folder)
            tree = self._git(folder, "ls-tree", "-rlz", commit, "--", *(within + name for name in _FOLDERS))
            blobs = _served(tree.decode(errors="replace"), within)
            asked = "".join(f"{id}\n" for id, _ in blobs.values()).encode()
            contents, files, start = self._git(folder, "cat-file", "--batch=", given=asked), {}, 0
        for path, (_, size) in blobs.items():  # each has an empty line before it, and a line end after it
            files[path], start = contents[start + 1 : start + 1 + size], start + size + 2
        return commit, files

    def _take_credentials(self) -> None:
        try:
            parts = urlsplit(self.url)
            parts.port  # noqa: B018 - which raises, if a / in the password has ended the host early
        except ValueError:
            parts = None
        if parts is None or parts.query or parts.fragment or ("@" in parts.path and parts.scheme != "file"):
            raise SetupError("BAD_SETTING", "BYROTE_GIT_URL is not valid. Percent-encode any password in it.")
        if parts.scheme not in ("https", "ssh", "file") and (parts.scheme, parts.hostname in LOOPBACK) != (
            "http",
            True,
        ):
            raise SetupError(
                "BAD_SETTING", "Anyone on the way could change the files. Use https or ssh for git."
            )
        if parts.scheme == "ssh" and parts.password:
            raise SetupError("BAD_SETTING", "ssh takes no password from BYROTE_GIT_URL. Give it a key.")
        if parts.username is not None and parts.scheme != "ssh":
            user, password = unquote(parts.username), unquote(parts.password or "")
            bare = parts._replace(netloc=parts.netloc.rpartition("@")[2])
            self.url, self._secrets = bare.geturl(), [each for each in (password, user) if each]
            self._environment |= {"REMOTE_USER": user, "REMOTE_PASSWORD": password}
            only_there = f"credential.{bare.scheme}://{bare.netloc}.helper"
            self._options = ["-c", "credential.helper=", "-c", f"{only_there}={_HELPER}"]

    def _git(self, folder: str, *arguments: str, given: bytes = b"") -> bytes:
        """In a session of its own, which has no terminal to ask at, and which can be ended whole."""
        command = ["git", f"--git-dir={folder}", *self._options, *arguments]
        deadline = time.monotonic() + self._seconds
        asked, output, complaint = (
            Path(folder, name) for name in ("in", "out", "err")
        )  # so their size counts
        asked.write_bytes(given)
        with asked.open("rb") as stdin, output.open("wb") as stdout, complaint.open("wb") as stderr:
            try:
                git = subprocess.Popen(
                    command,
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    env=self._environment,
                    start_new_session=True,
                )
            except FileNotFoundError:
                raise SetupError("GIT", "The git command is missing. Install it.") from None
        with git:
            while not (cause := self._reason_to_stop(folder, deadline)):
                with suppress(subprocess.TimeoutExpired):
                    if git.wait(0.2) == 0:
                        return output.read_bytes()
                    raise SetupError(
                        "GIT", f"git {arguments[0]} failed: {self._masked(complaint.read_bytes())}"
                    )
            os.killpg(git.pid, signal.SIGKILL)
        raise SetupError("GIT", cause)

    def _reason_to_stop(self, folder: str, deadline: float) -> str | None:
        if time.monotonic() > deadline or self._is_closing():
            return f"{self.url} did not answer in time. Check it, or raise BYROTE_GIT_TIMEOUT_SECONDS."
        with suppress(FileNotFoundError):  # git renames what it has finished
            if sum(path.stat().st_size for path in Path(folder).rglob("*")) > _LARGEST_FETCH:
                return f"The commit is over {_LARGEST_FETCH:,} bytes. Use a smaller repository."
        return None

    def _masked(self, complaint: bytes) -> str:
        """A server may quote what it was sent."""
        text = complaint.decode(errors="replace")
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return " ".join(text.split())[-500:]


def _served(tree: str, within: str) -> dict[str, tuple[str, int]]:
    """The id and the size of each file, by its path."""
    blobs = {}
    for entry in filter(None, tree.split("\0")):
        facts, _, whole = entry.partition("\t")
        mode, _, id, size = facts.split()
        path = whole.removeprefix(within)
        if mode not in ("100644", "100755"):
            raise UsageError("BAD_FILE", f"{path!r} is a symbolic link or a submodule. Commit plain files.")
        if any(fnmatchcase(path, each) and path.count("/") == each.count("/") for each in PATTERNS):
            if not all(map(_PLAIN.fullmatch, path.split("/"))):
                raise UsageError("BAD_FILE", f"{path!r} has an odd name. Use letters, digits, _ and -.")
            blobs[path] = id, int(size)
    if len(blobs) > _MOST_FILES or sum(size for _, size in blobs.values()) > _MOST_BYTES:
        raise UsageError(
            "BAD_FILE", f"It has over {_MOST_FILES:,} files or {_MOST_BYTES:,} bytes. Remove some."
        )
    if not blobs:
        raise UsageError("BAD_FILE", "It has no capability, profile or automation. Check BYROTE_GIT_FOLDER.")
    return blobs
