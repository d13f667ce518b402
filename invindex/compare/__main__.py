"""python3 -m invindex.compare"""

import sys

from invindex.compare.command import main

if __name__ == "__main__":
    sys.exit(main())
