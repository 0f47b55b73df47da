"""What a program that byrote starts is given."""

import os

_KEPT = frozenset("PATH HOME USER LOGNAME SHELL LANG LANGUAGE TZ TMPDIR SSH_AUTH_SOCK KRB5CCNAME".split())


def environment() -> dict[str, str]:
    """Only what is known to hold no secret. A command sets anything else with `env NAME=VALUE`."""
    return {name: value for name, value in os.environ.items() if name in _KEPT or name.startswith("LC_")}
