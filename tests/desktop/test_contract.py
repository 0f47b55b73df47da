"""The surface contract, on a GTK program.

The desktop surface lacks what the other contract tests are about: addresses, statuses, frames, tabs,
cookies, encodings, downloads, refreshes and HTTP authentication.
"""

from tests.surfaces.test_contract import (  # noqa: F401
    test_a_form_sends_what_was_entered,
    test_a_handle_dies_with_its_page,
    test_an_impossible_action_is_refused,
    test_enter_submits_and_empty_text_clears,
    test_fields_report_their_state_but_no_password,
)
