"""The command line: arguments in, one library call, result out."""

from hyperweft.cli.group import main

__all__ = ["main"]
