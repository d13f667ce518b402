"""Globs, with one meaning on every file system: * ? [...] {a,b}, and ** for any depth."""

from __future__ import annotations

import re
import unicodedata

from invindex.errors import InputError
from invindex.hadoop.paths import glob_escape, glob_unescape

MOST_ALTERNATIVES = 1000
PART = re.compile(r"(?s)\\.|\[[!^]?\]?[^]]*\]|\*+|.")
# This finds the innermost pair of braces.
BRACES = re.compile(r"(?s)\\.|\{((?:\\.|[^\\{}])*,(?:\\.|[^\\{}])*)\}")


def alternatives(glob: str) -> list[str]:
    """The globs without braces that it stands for."""
    waiting = [glob]
    done = []
    while waiting:
        text = waiting.pop()
        pairs = [found for found in BRACES.finditer(text) if found[1]]
        if pairs:
            for choice in re.split(r"(?<!\\),", pairs[0][1]):
                waiting.append(text[: pairs[0].start()] + choice + text[pairs[0].end() :])
        else:
            done.append(text)
        if len(waiting) + len(done) > MOST_ALTERNATIVES:
            raise InputError(f"the braces of {glob} give over {MOST_ALTERNATIVES:,} alternatives")
    return sorted(set(done))


def is_wild(part: str) -> bool:
    return part[0] in "*?" or (part[0] == "[" and len(part) > 2)


def literal(part: str) -> str:
    return part[1:] if part[0] == "\\" and part[1:] else part


def segment_pattern(segment: str) -> str:
    pieces = []
    for part in PART.findall(segment):
        if not is_wild(part):
            pieces.append(re.escape(literal(part)))
        elif part[0] == "[":
            members = re.sub(r"[\\\[\]&~|]", r"\\\g<0>", part[1:-1])
            pieces.append(f"(?!/)[{re.sub('^!', '^', members)}]")
        else:
            pieces.append("[^/]" if part == "?" else "[^/]*")
    return "".join(pieces)


def pattern(glob: str) -> str:
    """A regular expression for the paths that it matches."""
    whole = []
    for text in alternatives(glob):
        *folders, last = text.split("/")
        pieces = []
        for name in folders:
            pieces.append("(?:[^/]+/)*" if name == "**" else segment_pattern(name) + "/")
        pieces.append(".+" if last == "**" else segment_pattern(last))
        whole.append("".join(pieces))
    return f"(?:{'|'.join(whole)})"


def compiled(expression: str, glob: str, flags: int = 0) -> re.Pattern[str]:
    try:
        return re.compile(expression, re.S | flags)
    except re.error as error:
        raise InputError(f"{glob} is not a glob: {error.msg}") from None


def is_path(glob: str) -> bool:
    """With no slash, or one only at its end, a glob is a base name."""
    return "/" in glob.rstrip("/")


def name_matcher(glob: str) -> re.Pattern[str]:
    """Searches a name in NFC for a match, its own or a folder's, in any case."""
    anchor = "^" if is_path(glob) else "(?:^|/)"
    bare = re.sub(r"^\.?/|/+$", "", unicodedata.normalize("NFC", glob))
    return compiled(f"{anchor}{pattern(bare)}(?:/|\\Z)", glob, re.I)


def below(folder: str, glob: str) -> list[str]:
    """What an absolute glob means inside a folder, as globs that start from that folder."""
    found = []
    for text in alternatives(glob):
        rests = {tuple(text.strip("/").split("/"))}
        for name in filter(None, unicodedata.normalize("NFC", folder).split("/")):
            rests = {after for rest in rests for after in after_folder(rest, name)}
        found += ["/".join(rest) or "**" for rest in rests]
    return sorted(set(found))


def after_folder(segments: tuple[str, ...], name: str) -> list[tuple[str, ...]]:
    """What may be left of a glob's segments once they have matched a folder."""
    if not segments:  # It has matched a folder further up, and so all that is in it.
        return [()]
    if segments[0] == "**":
        return [segments, *after_folder(segments[1:], name)]
    return [segments[1:]] if name_matcher(segments[0]).match(name) else []


def split(glob: str) -> tuple[str, str]:
    """The folder that holds all matches, and the rest. The rest is empty if nothing is wild."""
    segments = glob.split("/")
    for number, segment in enumerate(segments):
        has_braces = "{" in re.sub(r"\\.", "", segment) and alternatives(glob) != [glob]
        if has_braces or any(map(is_wild, PART.findall(segment))):
            return glob_unescape("/".join([*segments[:number], ""])), "/".join(segments[number:])
    return glob_unescape(glob), ""


def on_the_way(glob: str) -> re.Pattern[str]:
    """Matches the folders that may hold a match."""
    choices = []
    for text in alternatives(glob):
        rest = ""
        for name in reversed(text.split("/")[:-1]):
            if name == "**":
                rest = ".+"
            elif rest:
                rest = f"{segment_pattern(name)}(?:/{rest})?"
            else:
                rest = segment_pattern(name)
        choices.append(rest)
    return compiled(f"(?:{'|'.join(choices)})\\Z", glob)


def for_hadoop(glob: str) -> list[str]:
    """Globs that Hadoop reads, below whose matches lies all that this one matches."""

    def widened(part: str) -> str:
        if not is_wild(part):
            return glob_escape(literal(part))
        return "*" if part[0] == "*" else "?"

    found = set()
    for text in alternatives(glob):
        segments = text.split("/")
        fixed = segments[: segments.index("**")] if "**" in segments else segments
        found.add("/".join("".join(map(widened, PART.findall(name))) for name in fixed))
    return sorted(found)
