"""Writes and their approvals, recorded durably so that each happens at most once."""

from byrote.ledger.claim import Busy, Claim, Repeat, Unsettled
from byrote.ledger.ledger import Ledger, UnsettledWrite

__all__ = ["Busy", "Claim", "Ledger", "Repeat", "Unsettled", "UnsettledWrite"]
