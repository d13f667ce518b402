#!/usr/bin/env python3
"""The textbook reducer: counts the files of each word, as `word<TAB><file,2>;<total,2>.`

Hadoop puts the lines of one word side by side, but their files come in any order.
"""

from collections import Counter
from itertools import groupby


def main() -> None:
    with open(0, encoding="utf-8") as lines, open(1, "w", encoding="utf-8") as output:
        pairs = (line.rstrip("\n").split("\t", 1) for line in lines)
        for word, group in groupby(pairs, key=lambda pair: pair[0]):
            counts = Counter(document for _, document in group)
            postings = "".join(f"<{name},{count}>;" for name, count in sorted(counts.items()))
            output.write(f"{word}\t{postings}<total,{sum(counts.values())}>.\n")


if __name__ == "__main__":
    main()
