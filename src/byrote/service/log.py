"""The service's own log, for whoever runs it. What a run did is in its record instead."""

import logging

log = logging.getLogger("byrote")


def keep_log() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
