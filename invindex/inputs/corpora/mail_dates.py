"""Reads the date of a message. Python's parser takes a zone that it cannot read for UTC."""

from __future__ import annotations

import re
from datetime import datetime, timedelta
from email.utils import parsedate

# Each has its hours east of UTC. A name with several common meanings, such as IST, is not here.
ZONES = {
    name: hours
    for hours, names in {
        -10: "HST",
        -9: "AKST",
        -8: "PST AKDT",
        -7: "MST PDT",
        -6: "CST MDT",
        -5: "EST CDT",
        -4: "AST EDT",
        -3: "ADT",
        0: "Z UT UTC GMT WET",
        1: "CET MET MEZ BST WEST",
        2: "CEST MEST MESZ EET SAST",
        3: "EEST",
        8: "HKT SGT AWST",
        9: "JST KST",
        9.5: "ACST",
        10: "AEST",
        11: "AEDT",
        12: "NZST",
        13: "NZDT",
    }.items()
    for name in names.split()
}
COMMENT = r"\([^()]*\)"
TIME = r"(?<![\d:+-])(\d\d?)([:.])(\d\d?)(?:\2(\d\d?)(?:\.\d+)?)?(?![\d.])(?: ?([AP])\.?M\b\.?)?"
OFFSET = r"([-+]) ?(\d\d?):?(\d\d)?\b"
ISO_DAY = r"\d{4}-\d\d-\d\d"
LONGEST_DATE = 200


def in_utc(written: str) -> tuple[str, bool]:
    """Also say whether its zone is known. Raises ValueError or OverflowError if it is no date."""
    written = written[:LONGEST_DATE].upper()
    time = re.search(TIME, written)
    if not time:
        raise ValueError("it has no time")
    before = written[: time.start()]
    after = written[time.end() :]
    hour = int(time[1])
    if time[5] and hour <= 12:
        hour = hour % 12 + (12 if time[5] == "P" else 0)
    second = min(int(time[4] or 0), 59)  # Python has no leap seconds.
    local = day_of(before, after).replace(hour=hour, minute=int(time[3]), second=second)
    offset = offset_in(after)
    return f"{(local - (offset or timedelta())).isoformat()}Z", offset is not None


def day_of(before: str, after: str) -> datetime:
    """The year comes after the time in `Mon Nov 18 00:26:00 CET 2013`."""
    if day := re.search(ISO_DAY, before):
        return datetime.fromisoformat(day[0])
    year = re.search(r"(?<![-+\d:])\d{4}\b", after)
    for text in (before, f"{before} {year[0] if year else ''}"):
        words = re.sub(COMMENT, " ", text)
        try:
            parsed = parsedate(f"{words} 00:00:00 +0000")
        except IndexError:  # Old releases of Python raise this.
            parsed = None
        if parsed and len(re.findall(r"\d+", words)) == 2:
            return datetime(*parsed[:3])
    raise ValueError("it has no day")


def offset_in(after: str) -> timedelta | None:
    if offset := re.search(OFFSET, after):
        distance = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        if distance >= timedelta(days=1):
            return None
        return -distance if offset[1] == "-" else distance
    words = re.findall("[A-Z]+", after)
    if not words or words[0] not in ZONES:
        return None
    return timedelta(hours=ZONES[words[0]] + ("DST" in words))
