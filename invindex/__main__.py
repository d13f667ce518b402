"""The program that run_streaming.sh and the scripts hand over to. Any Python can parse it."""

import os
import sys


def main() -> None:
    if sys.version_info < (3, 8):  # noqa: UP036
        sys.exit("invindex: Python 3.8 or later is needed, and this is " + sys.version.split()[0])
    arguments = sys.argv[1:]
    script = None
    if arguments[:2] == ["--script", "run_streaming.sh"]:
        script = arguments[2]
        arguments = arguments[3:]
    elif arguments[:1] == ["--script"]:
        from invindex import entry

        sys.exit(entry.main(arguments[1:]))
    from invindex.errors import InputError, refuse_windows

    try:
        refuse_windows()
    except InputError as error:
        sys.exit("invindex: " + str(error))
    from invindex.launch.main import main as launch

    sys.exit(launch(arguments, script))


def make_importable() -> None:
    """Python has put the package's own folder on the path, where its parent is needed."""
    package = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [path for path in sys.path if os.path.abspath(path) != package]
    if os.path.dirname(package) not in sys.path:  # If it is site-packages, it stays where it is.
        sys.path.insert(0, os.path.dirname(package))


if __name__ == "__main__":
    if not __package__:
        sys.dont_write_bytecode = False  # Otherwise each task would compile the package anew.
        make_importable()
    main()
