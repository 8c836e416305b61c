"""What a run over a file ends by saying: how often its metres could be believed, and why not."""

import re
from collections import Counter

from lane_core.pipeline import Fields, Frame

NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")
NOT_LOOKING = "nothing looked for objects: roads need a model that knows them, and taxiways need motion"


class RunSummary:
    def __init__(self) -> None:
        self._frames = 0
        """Those with a known camera."""
        self._problems: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self._looked: set[bool] = set()
        """Whether it looked for objects, in the frames that say."""

    def add(self, frame: Frame, record: Fields) -> None:
        if "looking" in record:
            self._looked.add(record["looking"]["objects"])
        if frame.camera is None or "state" not in record:
            return
        self._frames += 1
        if not record["state"]["valid"]:
            problem = record["state"]["problem"]
            kind = NUMBER.sub("", problem)  # A problem may quote what was measured.
            self._problems[kind] += 1
            self._examples[kind] = problem

    def lines(self) -> list[str]:
        lines = [self._validity()] if self._frames else []
        if self._looked == {False}:
            lines.append(NOT_LOOKING)
        return lines

    def _validity(self) -> str:
        valid = self._frames - self._problems.total()
        line = f"the state is valid in {valid} of {self._frames} frames ({100 * valid // self._frames}%)"
        for kind, count in self._problems.most_common(1):
            if kind:
                line += f"; the commonest problem, in {count}: {self._examples[kind]}"
        return line
