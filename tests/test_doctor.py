import json
import os
import subprocess
import sys

PROFILE = "format: 1\nname: shop\nsecrets: [till_pin]\ntenants:\n  default:\n    url: http://127.0.0.1:1/\n"


def doctor(folder, **settings):
    ours = ("BYROTE_SECRET", "BYROTE_WORKSPACE", "BYROTE_MODEL")
    env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    env |= {"PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring", **settings}
    command = [sys.executable, "-m", "byrote", "doctor", "--json"]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    return done.returncode, {check["name"]: check for check in json.loads(done.stdout)["checks"]}


def write(path, text):
    path.parent.mkdir(parents=True)
    path.write_text(text)


def test_no_model_and_no_keyring_are_no_fault(tmp_path):
    code, checks = doctor(tmp_path)
    assert code == 0
    assert [checks[name]["state"] for name in ("browser", "keyring", "model")] == [
        "ok",
        "optional",
        "optional",
    ]
    assert list(tmp_path.iterdir()) == []


def test_a_browser_must_be_there_and_really_start(tmp_path):
    code, checks = doctor(tmp_path, BYROTE_BROWSER=str(tmp_path / "absent"))
    assert code == 3
    assert "apt install chromium" in checks["browser"]["detail"]
    code, checks = doctor(tmp_path, BYROTE_BROWSER="false")
    assert code == 3
    assert "did not start" in checks["browser"]["detail"]


def test_a_secret_that_a_profile_needs_is_named_but_never_shown(tmp_path):
    write(tmp_path / "apps/shop.yaml", PROFILE)
    code, checks = doctor(tmp_path)
    assert code == 3
    assert "BYROTE_SECRET_TILL_PIN" in checks["secrets"]["detail"]
    code, checks = doctor(tmp_path, BYROTE_SECRET_TILL_PIN="8-marlin", BYROTE_MODEL="ollama:small")
    assert (code, checks["model"]["state"]) == (0, "ok")
    assert "8-marlin" not in str(checks)


def test_a_broken_file_is_named(tmp_path):
    write(tmp_path / "capabilities/lookup/v1.yaml", "steps: [")
    code, checks = doctor(tmp_path)
    assert code == 3
    assert "v1.yaml" in checks["files"]["detail"]
