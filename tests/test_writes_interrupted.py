"""Runs that are cancelled, interrupted, killed or raced in the middle of a write."""

import asyncio
import json
import signal
import subprocess
import sys
import time
from itertools import count

import psutil
import pytest

import byrote
from tests.hazards.shop import Shop, teach_payment, told

numbers = count(2042)


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    folder = tmp_path_factory.mktemp("interrupted")
    with Shop() as shop:
        with byrote.Workspace(folder) as workspace:
            teach_payment(workspace, shop)
        yield folder, shop


@pytest.fixture
def shop(taught):
    shop, no = taught[1], str(next(numbers))
    shop.reset()
    shop.inputs, shop.payments = (
        {"customer": no, "amount": "7.25", "memo": "rent"},
        shop.customers[no].payments,
    )
    yield shop
    shop.proceed.set()


@pytest.fixture
def start(taught, shop):
    def start(*options):
        params = [f"--param={name}={value}" for name, value in shop.inputs.items()]
        line = ["--workspace", str(taught[0]), "replay", "pay", *params, "--yes", "--json", *options]
        return subprocess.Popen([sys.executable, "-m", "byrote", *line], stdout=subprocess.PIPE, text=True)

    return start


def answer_of(process):
    return json.loads(process.communicate()[0])


def land(shop):
    """Let the held write through, and wait until it is saved."""
    shop.proceed.set()
    while not shop.payments:
        time.sleep(0.01)


@pytest.mark.parametrize("engine", ["browser", "direct"])
async def test_a_cancelled_write_is_uncertain_until_the_record_shows_it(taught, shop, engine):
    async with byrote.AsyncWorkspace(taught[0]) as workspace:

        def pay():
            return workspace.replay("pay", shop.inputs, engine, yes=True, key=engine)

        shop.fault = "hold"
        running = asyncio.create_task(pay())
        assert await asyncio.to_thread(shop.arrived.wait, 60)
        running.cancel()
        with pytest.raises(asyncio.CancelledError):
            await running
        [waiting] = workspace.unsettled()
        assert workspace.runs.load(waiting.run_id).status == "uncertain"
        assert told(await pay()) == ("uncertain", "UNSETTLED", "uncertain")  # it may still land
        land(shop)
        assert told(await pay()) == ("success", "verified")
    assert len(shop.payments) == 1


def test_ctrl_c_in_a_write_leaves_it_on_record(shop, start):
    shop.fault = "hold"
    process = start("--engine=direct")
    assert shop.arrived.wait(60)
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert process.returncode != 0
    land(shop)
    assert answer_of(start("--engine=direct"))["error"]["code"] == "DUPLICATE"
    assert len(shop.payments) == 1


def test_a_browser_that_dies_in_a_write_is_replaced_for_the_read_back(shop, start):
    process = start("--engine=browser")

    def commit_and_kill(change, answer):
        change()
        for child in psutil.Process(process.pid).children():
            child.kill()
        return answer()

    shop.fault = commit_and_kill
    assert answer_of(process)["writes"][0]["effect"] == "verified"
    assert len(shop.payments) == 1


def test_eight_processes_racing_with_one_key_make_one_write(shop, start):
    answers = [answer_of(process) for process in [start("--engine=direct", "--key=race") for _ in range(8)]]
    assert answers[0]["status"] == "success"
    assert answers == [answers[0]] * 8
    assert len(shop.payments) == 1
