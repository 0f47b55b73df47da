from tests.control.client import transfer
from tests.control.features import features_of

feature = features_of("service/api/runs.py", "service/intake.py", "service/fleet/*")
START = "POST /v1/capabilities/{name}/runs"


@feature("runs.tenants", START)
def test_a_run_reaches_only_its_own_tenant(service):
    for tenant in ("default", "east", "south"):
        run = service.api.run("savings_balance", {"member_id": "1009"}, tenant=tenant)
        assert run["outputs"] == {"savings_balance": service.app.balance("1009", tenant)}
    for name in ("transfer", "blind_transfer"):
        run = service.api.run(name, inputs := transfer(), tenant="east", engine="direct")
        assert run["status"] == "success"
        assert [len(service.app.transfers(inputs["memo"], tenant)) for tenant in ("default", "east")] == [
            0,
            1,
        ]
