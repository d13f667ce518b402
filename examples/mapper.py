#!/usr/bin/env python3
"""The textbook mapper: a line `word<TAB>file` for each word. Copy it to start your own.

bash run_streaming.sh --mapper examples/mapper.py --reducer examples/reducer.py INPUT OUTPUT
"""

import os
import re

WORD = re.compile(r"[a-z0-9]+")


def main() -> None:
    # Hadoop starts one mapper for each file, and names that file in this variable.
    document = os.path.basename(os.environ["mapreduce_map_input_file"])
    # Whatever the locale of the task, read and write UTF-8.
    with open(0, encoding="utf-8") as lines, open(1, "w", encoding="utf-8") as output:
        for line in lines:
            for word in WORD.findall(line.lower()):
                output.write(f"{word}\t{document}\n")


if __name__ == "__main__":
    main()
