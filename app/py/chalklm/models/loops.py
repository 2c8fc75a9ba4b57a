"""Ends a loop that would never end. A worker cannot be interrupted, so each loop in users' code checks the clock."""

import ast
import time

TURN = "__turn__"  # what the code's globals must call `Watch.turn`
FREE_TURNS = 1000  # a loop over layers stays below this, however slow the machine


class EndlessLoop(BaseException):
    """Not an Exception, so that the loop's own `except Exception` lets it out."""


class Watch:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.restart()

    def restart(self) -> None:
        self._turns, self._began = 0, time.monotonic()

    def turn(self) -> None:
        self._turns += 1
        if self._turns > FREE_TURNS and time.monotonic() - self._began > self.seconds:
            raise EndlessLoop(
                f"This loop was still going after {self.seconds:g} seconds, so it was stopped. Make sure that it ends."
            )


def watch_loops(tree: ast.Module) -> ast.Module:
    """Begins the body of each loop with a call, which stands on the loop's own line."""
    for loop in ast.walk(tree):
        if isinstance(loop, ast.While | ast.For):
            call = ast.Expr(ast.Call(ast.Name(TURN, ast.Load()), [], []))
            loop.body.insert(0, ast.copy_location(call, loop.test if isinstance(loop, ast.While) else loop.target))
    return ast.fix_missing_locations(tree)
