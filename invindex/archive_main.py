"""The __main__.py of the archive that tasks get. Any Python can parse it."""

import sys

if __name__ == "__main__":
    if sys.version_info < (3, 8):  # noqa: UP036
        sys.exit(10 * sys.version_info[0] + sys.version_info[1])  # launch/errors.py reads this.
    if sys.argv[1] == "--script":
        from invindex import entry

        sys.exit(entry.main(sys.argv[2:]))
    from invindex.tasks import supervisor

    sys.exit(supervisor.main(sys.argv[1]))
