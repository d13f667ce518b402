#!/usr/bin/env python3
"""The textbook combiner: turns equal lines `word<TAB>file` into one `word<TAB>file<TAB>count`.

Hadoop may run it once, many times or never. So it also reads what it writes, as the reducer does.
"""

from collections import Counter
from itertools import groupby


def main() -> None:
    with open(0, encoding="utf-8") as lines, open(1, "w", encoding="utf-8") as output:
        records = (line.rstrip("\n").split("\t") for line in lines)
        for word, group in groupby(records, key=lambda record: record[0]):
            counts: Counter[str] = Counter()
            for record in group:
                count = int(record[2]) if len(record) > 2 else 1  # The mapper writes no count.
                counts[record[1]] += count
            for document, count in counts.items():
                output.write(f"{word}\t{document}\t{count}\n")


if __name__ == "__main__":
    main()
