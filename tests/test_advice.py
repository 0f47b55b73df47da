"""What a stop tells its caller to do next."""

from tests.command import Command
from tests.teaching import teach_transfer

PAYMENT = ("--param=member_id=1003", "--param=amount=1.00", "--param=memo=rent", "--engine=direct")


def test_a_repeat_says_that_nothing_was_sent_and_how_to_send_it(workspace, app):
    teach_transfer(workspace, app, engine="direct")
    line = ("replay", "transfer", *PAYMENT, "--yes")
    first, again = (Command(workspace.root).run(*line, "--key", "k").stdout for _ in range(2))
    assert again == f"This key has had its answer, so nothing was sent. That answer was:\n{first}"
    assert "next: --key NEW_KEY" in Command(workspace.root).run(*line).stderr


def test_a_stop_names_the_record_the_secret_or_the_folder(workspace, app, monkeypatch, tmp_path):
    payment = {"member_id": "1003", "amount": "1.00", "memo": "rent"}
    for sensitive, said in [((), "1003"), (["member_id"], "{member_id}")]:
        teach_transfer(workspace, app, engine="direct", sensitive=sensitive)
        app.fault("wrong_record")
        error = workspace.replay("transfer", payment, "direct", yes=True).error
        assert error.code == "WRONG_RECORD" and f"shows {said}" in error.message
    monkeypatch.setenv("BYROTE_SECRET_PASSWORD", "mistyped")
    error = workspace.replay("transfer", payment, "direct", yes=True).error
    assert error.message.endswith("Check the secret 'password'.")
    assert f"{tmp_path} has none" in Command(tmp_path).run("replay", "transfer").stderr
    assert "--param K=V" in Command(tmp_path).run("replay", "transfer", "member_id=1003").stderr
