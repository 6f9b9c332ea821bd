"""The `tokend` command."""

import signal
import sys

from tokend import _native


def main() -> int:
    # Python's handler would put off Ctrl-C until the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return 0 if _native.run_command(["tokend", *sys.argv[1:]]) else 1


if __name__ == "__main__":
    sys.exit(main())
