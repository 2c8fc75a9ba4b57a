"""Starts the server. It takes the options of `chalklm serve`."""

import sys

from chalklm.cli import main

if __name__ == "__main__":
    main(["serve", *sys.argv[1:]])
