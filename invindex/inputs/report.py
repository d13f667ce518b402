"""Everything that can be left out on the way from a file to its terms, and where it was."""

from __future__ import annotations

from typing import Iterable, NamedTuple

from invindex.errors import InputError
from invindex.scripts import mapper

LEFT_OUT = {
    "HIDDEN_FILES": "hidden files and folders, whose names start with . or _; see --hidden",
    "EXCLUDED_FILES": "files and folders left out by --include or --exclude",
    "NOT_TEXT_FILES": "files that are not text, or cannot be opened; see --convert",
    "SKIPPED_MEMBERS": "members of archives that are no file inside them, or that came again",
}
SKIPS = {
    **LEFT_OUT,
    "UNREADABLE_WORDS": "words dropped for a byte that is not text; see --encoding",
    "UNREADABLE_BYTES": "bytes that are not text, read as spaces; see --encoding",
    "LONG_TOKENS": f"tokens of over {mapper.MAX_WORD:,} characters",
    "LINESKIP": "lines that are not calls",
    "BAD_RECORDS": "records with no usable id or text",
    "TITLE_ROWS": "rows above a header, and repeated headers",
    "MISSING_FIELDS": "records indexed without one of their text fields",
}
NOTICES = {
    "FIRST_ROWS": "first rows read as records; if they name the fields, add --header",
    "NAMED_BY_LINE": "records with no id, named by their file and line; see --id-field",
    "REPEATED_IDS": "ids that came more than once; the records of each are one document",
}
PLACES_SHOWN = 5  # for each counter
MOST_HINTS = 20


class Source(NamedTuple):
    """The bytes of a text file, or of a range of its lines."""

    name: str
    blocks: Iterable[bytes]
    start: int = 0
    line: int = 1  # the number of the first; 0 if Hadoop has cut the file, so that it is unknown
    whole: bool = True
    encoding: str | None = None  # if it is not the job's

    @property
    def label(self) -> str:
        return self.name if self.line else f"{self.name} from byte {self.start}"


class NeedsWholeFile(InputError):
    """The launcher starts again without splitting files."""

    def __init__(self, reason: str) -> None:
        super().__init__(
            f"{reason} needs whole files, and this one was split: run the job with"
            " -D mapreduce.input.fileinputformat.split.minsize=9223372036854775807"
        )


class Unreadable(InputError):
    """No text can be got from a file. None has been read yet, so it can be skipped whole."""


class Tally(NamedTuple):
    """How many of a piece's records were good."""

    name: str
    start: int
    good: int
    bad: int
    first_bad: str


class Report(mapper.Report):
    """Counts, and says nothing. Search reads sources with it, and a task with one that speaks."""

    def __init__(self) -> None:
        super().__init__()
        self.hints: set[str] = set()

    def skip(self, counter: str, place: str, count: int = 1) -> bool:
        if count:
            self.counters[counter] += count
            self.locate(counter, place)
        return count > 0

    def locate(self, counter: str, place: str) -> None:
        self.places[counter] += 1
        if self.places[counter] <= PLACES_SHOWN:
            self.remark(counter, place)

    def hint(self, text: str) -> None:
        if text not in self.hints and len(self.hints) < MOST_HINTS:
            self.hints.add(text)
            self.remark("HINT", text)

    def remark(self, kind: str, text: str) -> None:
        pass

    def pass_on(self, tally: Tally) -> None:
        """Only all its pieces together can say whether a file is mostly bad."""

    def progress(self) -> None:
        pass
