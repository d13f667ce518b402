"""Counts what is read and left out on the way from a file to its terms, and notes where."""

from __future__ import annotations

from collections import Counter
from typing import Callable, Iterable, NamedTuple

from invindex.errors import InputError, describe
from invindex.messages import listed

LEFT_OUT = {
    "HIDDEN_FILES": "hidden files and folders, whose names start with . or _; see --hidden",
    "EXCLUDED_FILES": "files and folders left out by --include or --exclude",
    "NOT_TEXT_FILES": "files that are not text, or cannot be opened; see --convert",
    "SKIPPED_MEMBERS": "members of archives that are no document, or that came again",
}
SKIPS = {
    **LEFT_OUT,
    "UNREADABLE_WORDS": "words dropped for a byte that is not text; see --encoding",
    "UNREADABLE_BYTES": "bytes that are not text, read as spaces; see --encoding",
    "LONG_TOKENS": "tokens that are too long to be words",
    "DROPPED_TERMS": "terms for which --where is false",
    "LINESKIP": "lines that are not calls",
    "BAD_RECORDS": "records with no usable id or text",
    "TITLE_ROWS": "rows above a header, and repeated headers",
    "MISSING_FIELDS": "records indexed without one of their text fields",
    "STRAY_TEXT": "places with text outside any record",
    "UNKNOWN_ENTITIES": "entities that are not defined in the file, read as spaces",
    "REDIRECTS": "pages that only lead to another",
    "OTHER_NAMESPACES": "pages that are no articles, such as talk pages and templates",
    "DELETED_MESSAGES": "messages that their mail program has marked as deleted",
    "ATTACHMENTS": "parts of messages that are not text",
    "FAILED_FETCHES": "responses without the page, such as errors, redirects and revisits",
    "NOT_PAGES": "fetched files that are neither HTML nor plain text",
    "LARGE_RECORDS": "messages and pages that are larger than the limit",
    "BAD_DATES": "dates that cannot be read; their documents have no date field",
}
NOTICES = {
    "BLANK_FILES": "files that gave no text, such as a PDF of pictures",
    "FIRST_ROWS": "first rows read as records; if they name the fields, add --header",
    "NAMED_BY_LINE": "records with no id, named by their file and line; see --id-field",
    "MISSING_IDS": "messages and pages without the --id-field, which have their usual name",
    "UNKNOWN_ZONES": "dates without a known time zone, taken to be in UTC",
    "REPEATED_IDS": "ids that came more than once; the records of each are one document",
    "FLAWED_MESSAGES": "messages with faulty headers or MIME, read as far as possible",
    "FLAWED_PAGES": "pages that are cut off or damaged, read as far as possible",
    "UNSORTED_LINES": "lines that the combiner wrote out of order; Hadoop does not sort them again",
    "MOVED_KEYS": "keys that the combiner changed; Hadoop leaves each in the part of its old key",
}
# A note's kind is one of those counters, the kind of an error, or one of these.
HINT = "HINT"
MATCHED = "MATCHED"  # Its text names a glob that a member of an archive has matched.
UNFOUND = "UNFOUND"  # No record of the task had a field. `records` is the field's number.

WHOLE_FILES = "-D mapreduce.input.fileinputformat.split.minsize=9223372036854775807"
OR_SKIP = "or skip all such files with --skip-unreadable"
PLACES_SHOWN = 5  # This is for each counter.
MOST_HINTS = 20

SAMPLES = 100  # The fields of this many records are remembered, to be offered instead.


class Note(NamedTuple):
    """One thing that a task has to say. Only its text is in English, and no program reads that."""

    kind: str
    text: str = ""
    file: str = ""
    line: int = 0  # This is 0 if the note is about no one line.
    counted_from: int = 0  # If Hadoop has cut the file, lines are counted from this byte.
    records: int = 0  # A tally says here how many records it stands for.

    @property
    def place(self) -> str:
        if self.counted_from:
            return f"{self.file} from byte {self.counted_from}"
        return self.file

    def as_remark(self) -> str:
        place = f"{self.place}, line {self.line}" if self.line else self.place
        return ": ".join(filter(None, [place, self.text]))

    def as_error(self) -> str:
        problem = f"line {self.line} {self.text}" if self.line else self.text
        return ": ".join(filter(None, [self.place, problem]))


def in_reading_order(note: Note) -> tuple[str, int, int]:
    return note.file, note.counted_from, note.line


class NeedsWholeFile(InputError):
    """The launcher starts again without splitting files."""

    kind = "NEEDS_WHOLE_FILE"

    def __init__(self, reason: str) -> None:
        problem = f"{reason} needs whole files, and this one was split"
        super().__init__(f"{problem}: run the job with {WHOLE_FILES}")


class OverlappingPositions(InputError):
    """The launcher starts again without splitting files, if it may have split any."""

    kind = "OVERLAPPING_POSITIONS"

    def __init__(self, document: str) -> None:
        super().__init__(
            f"different mappers read records of the document {document!r}, so its positions would"
            " overlap: with --positions, keep the records of an id in one file, and in a job that"
            f" you type yourself add {WHOLE_FILES}"
        )


class Unreadable(InputError):
    """No text can be got from a file. None has been read yet, so it can be skipped whole."""


class BadLine(InputError):
    """The message goes on from the words "line N", since the launcher may have to correct N."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


def ignore(_: object) -> None:
    pass


class Report:
    """`send` gets each note. `on_progress` gets the file's name whenever work goes on."""

    def __init__(
        self, send: Callable[[Note], None] = ignore, on_progress: Callable[[str], None] = ignore
    ) -> None:
        self.send = send
        self.on_progress = on_progress
        self.counters: Counter[str] = Counter()
        self.places: Counter[str] = Counter()
        self.hints: set[Note] = set()
        self.lookups = Lookups()
        self.file = ""  # This is being read.
        self.counted_from = 0

    def start_reading(self, file: str, counted_from: int = 0) -> None:
        self.file = file
        self.counted_from = counted_from

    def here(self, kind: str, text: str = "", line: int = 0) -> Note:
        """Make a note about the file that is being read."""
        return Note(kind, text, self.file, line, self.counted_from)

    def skip(self, note: Note, count: int = 1) -> None:
        self.counters[note.kind] += count
        self.locate(note)

    def locate(self, note: Note) -> None:
        self.places[note.kind] += 1
        if self.places[note.kind] <= PLACES_SHOWN:
            self.send(note)

    def hint(self, text: str, file: str = "") -> None:
        note = Note(HINT, text, file)
        if note not in self.hints and len(self.hints) < MOST_HINTS:
            self.hints.add(note)
            self.send(note)

    def progress(self) -> None:
        self.on_progress(self.file)

    def skip_unreadable(self, error: Unreadable, is_allowed: bool) -> None:
        """Skip the file that is being read, if --skip-unreadable allows it."""
        if not is_allowed:
            raise InputError(f"{error}: leave it out with --exclude, {OR_SKIP}") from None
        self.skip(self.here("NOT_TEXT_FILES", str(error)))

    def failure(self, error: BaseException) -> Note:
        kind = error.kind if isinstance(error, InputError) else InputError.kind
        line = error.line if isinstance(error, BadLine) else 0
        return self.here(kind, describe(error), line)


class Misses:
    """What the records of one file have, in the place of something that they lack."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.samples = 0
        self.offered: dict[str, None] = {}
        self.advice = ""

    def complaint(self, label: str) -> str:
        has = f"{self.file} has {listed(self.offered)}" if self.offered else ""
        problem = f"{label} matches nothing in the whole input"
        return "; ".join(filter(None, [problem, self.advice, has]))


class Lookups:
    """Notices an option that matches no record. A label is an option with its typed value."""

    def __init__(self) -> None:
        self.found: set[str] = set()
        self.missed: dict[str, Misses] = {}

    def note(
        self,
        label: str,
        is_found: bool,
        file: str,
        available: Callable[[], Iterable[str]] = tuple,
        advise: Callable[[], str] = str,
    ) -> None:
        if is_found or label in self.found:
            self.found.add(label)
            return
        if label not in self.missed:
            self.missed[label] = Misses(file)
        misses = self.missed[label]
        if not misses.advice:
            misses.advice = advise()
        if file == misses.file and misses.samples < SAMPLES:
            misses.samples += 1
            misses.offered.update(dict.fromkeys(available()))
