#!/usr/bin/env python3
"""Search an index that run_streaming.sh built: ./search.py INDEX QUERY. See docs/search.md."""

import sys

if __name__ == "__main__":
    sys.dont_write_bytecode = False  # Compiling the package takes longer than a query.
    try:
        from invindex.search_command import main
    except ImportError as error:
        print(f"search: {error}", file=sys.stderr)
        sys.exit(2)
    sys.exit(main())
