"""The surface contract, on a GTK program.

The desktop surface lacks what the other contract tests are about: addresses, statuses, frames, tabs,
cookies, encodings, downloads, refreshes and HTTP authentication.
"""

import pytest

from byrote.surfaces.desktop import DesktopSurface
from byrote.surfaces.seam import Connection
from tests.surfaces.test_contract import (  # noqa: F401
    test_a_form_sends_what_was_entered,
    test_a_handle_dies_with_its_page,
    test_an_impossible_action_is_refused,
    test_enter_submits_and_empty_text_clears,
    test_fields_report_their_state_but_no_password,
)
from tests.surfaces.test_contract_inputs import (  # noqa: F401
    Form,
    test_an_impossible_action_is_refused_and_changes_nothing,
    test_fields_are_named_and_report_their_text_but_no_password,
    test_what_the_gate_blocks_never_arrives,
    test_what_was_entered_is_sent_once_and_its_request_ends,
)


@pytest.fixture
async def form(site, client):
    form = Form(site)
    form.lacks = {"uploads", "a final answer"}
    form.sent = lambda: [list(hit.form.values()) for hit in site.to("/save")]
    form.surface = DesktopSurface(Connection(("desktop://client",), form.gate, command=client))
    fields = "<input name=Who value=old><input name=PIN type=password>"
    await form.show(f"<form method=post action=/save>{fields}<button>Save</button>", save="Saved")
    yield form
    await form.surface.close()
