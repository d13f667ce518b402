"""python3 -m invindex.compare"""

import sys

if __name__ == "__main__":
    try:
        from invindex.compare.command import main
    except ImportError as error:  # scripts.py says what is wrong with a script
        print(f"invindex-compare: {error}", file=sys.stderr)
        sys.exit(2)
    sys.exit(main())
