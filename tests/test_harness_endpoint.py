"""Choosing a model, and where its key may go. Nothing here opens a connection."""

import os

import pytest

from byrote.errors import ByroteError
from byrote.harness import Model, connect

OPENAI, OTHER, LOCAL = "https://api.openai.com/v1", "https://llm.example/v1", "http://localhost:1/v1"
MINE, FILED = {"OPENAI_API_KEY": "sk-mine"}, {"OPENAI_API_KEY": "sk-filed"}


@pytest.fixture
def choose(tmp_path, monkeypatch):
    def choose(spec, process, file):
        env_file = tmp_path / ".env"
        if file:
            env_file.write_text("".join(f"{name}={value}\n" for name, value in file.items()))
        with monkeypatch.context() as patch:
            patch.setattr(os, "environ", process)
            return connect(spec, env_file)

    return choose


def at(url):
    return {"OPENAI_BASE_URL": url}


def test_the_flag_outranks_the_environment_and_that_the_file(choose):
    process, file = {"BYROTE_MODEL": "ollama:b"}, {"BYROTE_MODEL": "ollama:c:8b"}
    assert str(choose("vllm:a", process, file)) == "vllm:a"
    assert str(choose(None, process, file)) == "ollama:b"
    assert choose(None, MINE, file) == Model("ollama", "c:8b", "http://127.0.0.1:11434/v1", None)


@pytest.mark.parametrize(
    ("process", "file", "url", "key"),
    [
        (MINE, FILED, OPENAI, "sk-mine"),
        ({"OPENAI_API_KEY": ""}, FILED, OPENAI, "sk-filed"),
        (MINE | at(OTHER), {}, OTHER, "sk-mine"),
        (MINE, at(OPENAI), OPENAI, "sk-mine"),
        (MINE, at(OTHER) | FILED, OTHER, "sk-filed"),
        (MINE, at(OTHER) | {"OPENAI_API_KEY": "${OPENAI_API_KEY}"}, OTHER, "${OPENAI_API_KEY}"),
        ({}, at(LOCAL), LOCAL, None),
    ],
)
def test_which_key_goes_where(choose, process, file, url, key):
    model = choose("openai:m", process, file)
    assert (model.base_url, model.key) == (url, key)
    assert "sk-" not in repr(model)


@pytest.mark.parametrize(
    ("spec", "process", "file", "exit_code", "hint"),
    [
        (None, {}, {}, 2, "BYROTE_MODEL"),
        ("gpt-4o", {}, {}, 2, "PROVIDER:ID"),
        ("acme:m", {}, {}, 2, "openrouter"),
        ("deepseek:m", MINE, {}, 3, "Set DEEPSEEK_API_KEY"),
        ("openai:m", MINE, at(OTHER), 3, "same place"),
        ("openai:m", MINE | at("http://llm.example/v1"), {}, 3, "unencrypted"),
        ("openai:m", MINE | at("http://127.0.0.1.example/v1"), {}, 3, "unencrypted"),
        ("openai:m", MINE | at("https://sk-mine@llm.example"), {}, 3, "OPENAI_BASE_URL"),
        ("openai:m", MINE | at("localhost:1"), {}, 3, "OPENAI_BASE_URL"),
        ("openai:m", {"OPENAI_API_KEY": "sk-mi\nne"}, {}, 3, "Copy it again"),
    ],
)
def test_refusals_name_the_next_step(choose, spec, process, file, exit_code, hint):
    with pytest.raises(ByroteError, match=hint) as caught:
        choose(spec, process, file)
    assert caught.value.exit_code == exit_code
    assert "sk-" not in caught.value.message
