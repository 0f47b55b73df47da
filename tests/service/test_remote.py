"""Reading files with git, from repositories on this machine."""

import pytest

from byrote.errors import SetupError, UsageError
from byrote.service.fleet.settings import Settings
from byrote.service.git.remote import Remote
from tests.repository import Repository

FILES = {"apps/a.yaml": b"one\r\n\n", "automations/b.yaml": b"", "capabilities/c/v1.yaml": b"\xff\n\0"}


@pytest.fixture
def repository(tmp_path):
    (made := Repository(tmp_path / "remote")).commit(FILES | {"README.md": "x", "apps/old/a.yaml": "x"})
    return made


@pytest.fixture
def remote(tmp_path):
    return lambda url, **more: Remote(Settings(git_url=str(url), **more), tmp_path, lambda: False)


def test_the_served_files_of_a_branch_come_byte_for_byte(repository, remote):
    first = repository.commit({".gitattributes": "*.yaml ident export-ignore"})
    repository.git("switch", "--create", "live/eu")
    second = repository.commit({"in here/apps/z.yaml": "z"})
    assert remote(repository.root).fetch() == (first, FILES)
    within = remote(repository.root.as_uri(), git_branch="live/eu", git_folder="in here/")
    assert (within.head(), within.fetch()) == (second, (second, {"apps/z.yaml": b"z"}))
    with pytest.raises(SetupError, match="no branch eu"):
        remote(repository.root, git_branch="eu").head()
    with pytest.raises(UsageError, match="BYROTE_GIT_FOLDER"):
        remote(repository.root, git_folder="elsewhere").fetch()


@pytest.mark.parametrize("link", ["apps/b.yaml", "capabilities/d"])
def test_a_link_is_refused(repository, remote, link):
    (repository.root / link).symlink_to("../README.md")
    repository.commit({})
    with pytest.raises(UsageError, match="symbolic link"):
        remote(repository.root).fetch()


@pytest.mark.parametrize(
    ("path", "size", "cause"),
    [("apps/big.yaml", 50_000_001, "over 10,000 files or"), ("apps/a\\b.yaml", 1, "odd name")],
)
def test_an_oversized_or_oddly_named_file_is_refused(repository, remote, path, size, cause):
    repository.commit({path: bytes(size)})
    with pytest.raises(UsageError, match=cause):
        remote(repository.root).fetch()


def test_credentials_are_used_and_never_shown(repository, remote):
    with repository.served("deploy:p@ss/$(w) 'd") as server:
        assert remote(server.url.replace("//", "//deploy:p%40ss%2F$(w)%20'd@")).fetch()[1] == FILES
        for credentials in ("deploy:hunter22@", "hunter22@", ""):
            with pytest.raises(SetupError, match="ls-remote failed") as refusal:
                remote(server.url.replace("//", f"//{credentials}")).head()
            assert "hunter22" not in refusal.value.message


def test_a_silent_remote_is_given_up_on(repository, remote):
    with repository.served("") as server, pytest.raises(SetupError, match="did not answer in time"):
        server.awake.clear()
        remote(server.url, git_timeout_seconds=0.3).head()


@pytest.mark.parametrize(
    "url",
    [
        "http://example.test/r",
        "git://example.test/r",
        "https://u:hunter22/x@example.test/r",
        "https://u:22/hunter22@example.test/r",
        "https://example.test/r?token=hunter22",
        "ssh://u:hunter22@example.test/r",
    ],
)
def test_an_unsafe_address_is_refused_before_git_sees_it(remote, url):
    with pytest.raises(SetupError) as refusal:
        remote(url)
    assert refusal.value.code == "BAD_SETTING" and "hunter22" not in refusal.value.message
