"""A made-up credit union's back office, as awkward as a real one, to try byrote on."""

from byrote.practice.bank import RESTRICTED_MEMBER, UNKNOWN_MEMBER, Bank
from byrote.practice.faults import FAULTS
from byrote.practice.office import PASSWORD, USER
from byrote.practice.server import PracticeApp
from byrote.practice.skin import SKINS, Skin

__all__ = [
    "FAULTS",
    "PASSWORD",
    "RESTRICTED_MEMBER",
    "SKINS",
    "UNKNOWN_MEMBER",
    "USER",
    "Bank",
    "PracticeApp",
    "Skin",
]
