#!/bin/sh
# Installs what is missing, and says nothing when nothing is.
# Usage: tools/setup.sh environment|browser|postgres|testing
set -eu
cd "$(dirname "$0")/.."

say() { echo "setup: $*" >&2; }
die() { say "$@"; exit 1; }
have() { command -v "$1" >/dev/null 2>&1; }
can_apt() { have apt-get && { [ "$(id -u)" = 0 ] || have sudo; }; }

apt_get() {
  set -- env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 "$@"
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi >/dev/null
}

# One broken source fails the update, though the others may still serve.
apt_update() { apt_get update || say "apt-get update failed; going on with the lists at hand"; }

apt_install() {
  say "installing $* with apt"
  apt_get install -y --no-install-recommends "$@"
}

install_uv() {
  if ! python3 -c 'import ensurepip, venv' 2>/dev/null; then
    can_apt || die "uv is missing, and so is Python 3 with venv. Install either, then run this again."
    apt_update
    apt_install python3 python3-venv ca-certificates
  fi
  say "installing uv into .tools/"
  python3 -m venv --clear .tools
  .tools/bin/python -m pip install --quiet --disable-pip-version-check --only-binary :all: uv
}

environment() {
  PATH=$PATH:$PWD/.tools/bin
  uv --version >/dev/null 2>&1 || { install_uv; PATH=$PWD/.tools/bin:$PATH; }
  [ -d .venv ] || say "installing the locked environment into .venv/"
  UV_PROJECT_ENVIRONMENT=.venv uv sync --frozen --inexact --quiet
}

have_browser() {
  found=$(.venv/bin/python -c 'from byrote.surfaces.browser import find_browser; print(find_browser() or "")') ||
    die "could not look for a browser; see the error above"
  [ -n "$found" ]
}

browser() {
  have_browser && return
  libraries=
  if can_apt; then
    libraries=--with-deps
    apt_update
    # Ubuntu has neither package.
    for package in chromium-headless-shell chromium; do
      [ -n "$(apt-cache show "$package" 2>/dev/null)" ] && apt_install "$package" && have_browser && return
    done
  fi
  say "downloading Chromium's headless shell with Playwright"
  .venv/bin/playwright install $libraries chromium-headless-shell && have_browser ||
    die "no browser was found or installed. Install Chrome, Edge or Chromium, then run this again."
}

postgres() {
  have initdb || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 && return
  can_apt || die "PostgreSQL is missing. Install it, so that initdb is on the PATH or under /usr/lib/postgresql."
  apt_update
  apt_install postgresql
}

# Playwright's own Node needs libatomic.
testing() {
  postgres
  have git && have curl && .venv/bin/playwright --version >/dev/null 2>&1 && return
  can_apt || die "the tests need git, curl and libatomic. Install them, then run this again."
  apt_update
  apt_install git curl libatomic1
}

case ${1:-} in
  environment | browser | postgres | testing) "$1" ;;
  *) die "usage: $0 environment|browser|postgres|testing" ;;
esac
