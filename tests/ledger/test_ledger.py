from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from itertools import count

import pytest

from byrote.errors import SetupError, Stop, UsageError
from byrote.ledger.claim import Busy, Claim, Repeat, Unsettled
from byrote.ledger.ledger import Ledger

DAY = timedelta(days=1)
SUCCESS = {"status": "success", "outputs": {"receipt": "R1"}}


@pytest.fixture
def ledger(tmp_path):
    with closing(Ledger(tmp_path / "state")) as ledger:
        yield ledger


@pytest.fixture
def ask(ledger):
    runs = count(1)

    def ask(key=None, payee="payee-77", window=DAY):
        identity = ledger.identity("bank", "pay", {"payee": payee})
        return ledger.claim(identity, capability="pay", run_id=f"run{next(runs)}", key=key, window=window)

    return ask


def write(claim, state, result):
    claim.sending(3, {"rows": 2})
    if state:
        claim.settle(3, state)
    claim.finish(result)


def test_a_key_repeats_its_result_and_a_new_key_means_again(ask):
    write(ask("a"), "made", SUCCESS)
    assert isinstance(ask("b"), Claim)
    assert ask("a") == Repeat("run1", SUCCESS)


def test_a_keyless_repeat_is_a_duplicate_within_the_window(ask):
    write(ask("a"), "made", SUCCESS)
    with pytest.raises(Stop, match="run1") as stop:
        ask()
    assert stop.value.code == "DUPLICATE"
    assert isinstance(ask(window=timedelta(0)), Claim)


def test_a_key_stays_bound_to_its_inputs(ask):
    ask("a").finish({"status": "failure"})
    ask().release()
    with pytest.raises(UsageError) as error:
        ask("a", payee="other")
    assert error.value.code == "KEY_REUSED"
    assert isinstance(ask("a"), Claim)
    assert isinstance(ask(payee="other"), Claim)


@pytest.mark.parametrize("key", ["", "a\0", "k" * 256])
def test_bad_keys(ask, key):
    with pytest.raises(UsageError):
        ask(key)


def test_an_outcome_is_repeated_only_for_its_key(ask):
    write(ask("a"), "not_made", {"status": "outcome"})
    ask().release()
    assert ask("a") == Repeat("run1", {"status": "outcome"})


def test_a_live_claim_excludes_other_tasks_and_people(ask, ledger):
    claim = ask("a")
    claim.sending(3, {})
    assert ask() == Busy("run1")
    assert ledger.unsettled() == []
    with pytest.raises(Stop, match="still working"):
        ledger.resolve("run1", made=False)
    claim.settle(3, "made")
    assert ask("a") == Busy("run1")


def test_one_of_many_threads_gets_the_claim(ask):
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(ask, "abcdefgh"))
    [claim] = [answer for answer in answers if isinstance(answer, Claim)]
    assert answers.count(Busy(claim.run_id)) == 7


def test_an_uncertain_write_blocks_every_key_until_settled(ask):
    write(ask("a"), None, {"status": "uncertain"})
    for key in ("a", "b", None):
        earlier = ask(key, window=timedelta(0))
        assert earlier == Unsettled(earlier.claim, "run1", "a", {"rows": 2}, {3: "uncertain"})
        earlier.claim.release()
    earlier = ask("b")
    earlier.claim.settle(3, "made")
    earlier.claim.finish(SUCCESS)
    assert ask("a") == Repeat("run1", SUCCESS)


@pytest.mark.parametrize("made", [True, False])
def test_a_person_settles_a_write(ask, ledger, made):
    write(ask("a"), "uncertain", {"status": "uncertain"})
    assert [(item.run_id, item.capability) for item in ledger.unsettled()] == [("run1", "pay")]
    ledger.resolve("run1", made)
    assert ledger.unsettled() == []
    with pytest.raises(UsageError):
        ledger.resolve("run1", not made)
    answer = ask("a")
    assert answer == Repeat("run1", None) if made else isinstance(answer, Claim)


def test_a_partly_made_run_counts_as_made(ask):
    claim = ask("a")
    claim.sending(1, {})
    claim.settle(1, "made")
    write(claim, "not_made", {"status": "failure"})
    repeat = ask("a")
    assert (repeat.result, repeat.states) == ({"status": "failure"}, {1: "made", 3: "not_made"})
    with pytest.raises(Stop, match="already made"):
        ask()


def test_a_step_is_sent_once_and_never_after_release(ask):
    claim = ask()
    claim.sending(3, {})
    with pytest.raises(Stop, match="already"):
        claim.sending(3, {})
    claim.release()
    later = ask()
    claim.release()
    with pytest.raises(Stop, match="no longer"):
        claim.sending(4, {})
    assert isinstance(later, Unsettled)
    assert isinstance(ask(), Busy)


def test_an_approval_is_exact_single_and_expiring(ledger):
    ledger.grant("a", "v1", DAY)
    ledger.grant("a", "v1", DAY)
    ledger.grant("b", "v1", timedelta(0))
    uses = [("a", "v2"), ("b", "v1"), ("a", "v1"), ("a", "v1")]
    assert [ledger.use_approval(*use) for use in uses] == [False, False, True, False]


def test_state_is_private_and_holds_no_inputs(ask, tmp_path):
    write(ask("a"), "made", SUCCESS)
    paths = list((tmp_path / "state").rglob("*"))
    assert not any(path.stat().st_mode & 0o077 for path in paths)
    assert not any(
        text in path.read_bytes() for path in paths if path.is_file() for text in (b"payee-77", b"receipt")
    )
    assert [path.name for path in (tmp_path / "state" / "claims").glob("*.lock")] in ([], ["gate.lock"])


def test_a_lost_key_is_refused(ledger, tmp_path):
    (tmp_path / "state" / "encryption.key").unlink()
    with pytest.raises(SetupError, match="restore"):
        Ledger(tmp_path / "state")
