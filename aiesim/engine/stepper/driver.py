"""The Python side of the stepper: posts jobs, and advances it."""

from array import array

import numpy as np

from aiesim.engine.stepper.cache import compiled_stepper
from aiesim.engine.stepper.records import State


class Stepper:
    def __init__(self, state: State) -> None:
        self._advance = compiled_stepper()
        self._posted = 0  # numbers in `_posts`
        # Arrays and memory views are several times as quick as NumPy for one number at a time.
        self._posts = array("q", state.posts.tobytes())  # job, cycle, job, cycle, ...
        self.done = array("q", state.done.tobytes())  # port, cycle, port, cycle, ...
        self._state = state._replace(
            posts=np.frombuffer(self._posts, state.posts.dtype), done=np.frombuffer(self.done, state.done.dtype)
        )
        self.began = state.ports["began"].data
        self.lost = state.ports["lost"].data

    def post(self, job: int, start: int) -> None:
        place = self._posted
        self._posts[place], self._posts[place + 1], self._posted = job, start, place + 2

    def advance(self, horizon: int, settle: bool = False) -> int:
        """Runs until `horizon` or the end of a job, and returns how many jobs `done` now lists."""
        posts, self._posted = self._posted >> 1, 0
        return self._advance(self._state, posts, horizon, settle)  # type: ignore[no-any-return]
