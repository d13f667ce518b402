#!/usr/bin/env python3
"""The textbook reducer: counts the files of each word, as `word<TAB><file,2>;<total,2>.`

Hadoop puts the lines of one word side by side, but their files come in any order.
"""

from collections import Counter
from itertools import groupby


def main() -> None:
    with open(0, encoding="utf-8") as lines, open(1, "w", encoding="utf-8") as output:
        records = (line.rstrip("\n").split("\t") for line in lines)
        for word, group in groupby(records, key=lambda record: record[0]):
            counts: Counter[str] = Counter()
            for record in group:
                count = int(record[2]) if len(record) > 2 else 1  # Only the combiner writes one.
                counts[record[1]] += count
            postings = "".join(f"<{name},{count}>;" for name, count in sorted(counts.items()))
            output.write(f"{word}\t{postings}<total,{sum(counts.values())}>.\n")


if __name__ == "__main__":
    main()
