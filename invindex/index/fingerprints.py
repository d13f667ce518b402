"""A number that tells whether a text has the terms and counts that the index has for a document.

It is the sum of a hash of each occurrence. So it can be added up from the parts, term by term, and
from the text, word by word, and an index needs to store nothing about its source.
"""

from __future__ import annotations

import zlib

from invindex.analysis.analyzer import Outcome, as_term

MODULUS = 1 << 28  # The rest of 64 bits holds a document's length while both are added up.


def of_term(term: Outcome) -> int:
    return zlib.crc32(as_term(term))
