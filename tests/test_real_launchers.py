"""The real applications start with their data, and leave nothing behind."""

import psutil
import pytest

from tests import real


@pytest.mark.real_app
@pytest.mark.timeout(real.START_SECONDS)
@pytest.mark.parametrize(
    ("name", "table", "key"),
    [("sql-ledger", "customer", "customernumber"), ("adminer", "members", "member_no")],
)
def test_an_app_starts_seeded_and_stops_clean(name, table, key):
    before = set(psutil.Process().children(recursive=True))
    with real.running(name) as app:
        started = set(psutil.Process().children(recursive=True)) - before
        assert app.sql(f"select count(*) from {table}") == [("40",)]
        assert app.sql(f"update {table} set name = 'a|b, \"c\"' where {key} like '_1007'") == []
        rows = app.sql(f"select name, phone from {table} where {key} like '_1007'")
        assert rows == [('a|b, "c"', "555-0107")]
    assert started
    _, alive = psutil.wait_procs(started, timeout=10)
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []
    assert not app.state.exists()
