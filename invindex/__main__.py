"""The `invindex` command, which run_streaming.sh also hands over to. Any Python can parse it."""

import os
import sys


def main() -> None:
    if sys.version_info < (3, 8):  # noqa: UP036
        sys.exit("invindex: Python 3.8 or later is needed, and this is " + sys.version.split()[0])
    try:
        from invindex import scripts  # noqa: F401
        from invindex.errors import InputError, refuse_windows
    except ImportError as error:  # scripts.py says what is wrong with a script
        sys.exit("invindex: " + str(error))
    try:
        refuse_windows()
    except InputError as error:
        sys.exit("invindex: " + str(error))
    from invindex.launch import launcher

    sys.exit(launcher.main(sys.argv[1:]))


if __name__ == "__main__":
    if not __package__:  # run as a file, so Python has put the package's own folder on the path
        sys.dont_write_bytecode = False  # or each task of each run would compile the package anew
        package = os.path.dirname(os.path.abspath(__file__))
        sys.path[:] = [path for path in sys.path if path != package]
        if os.path.dirname(package) not in sys.path:  # site-packages stays after Python's own
            sys.path.insert(0, os.path.dirname(package))
    main()
