"""Half an hour of every node at once, to show whether memory grows."""

from collections.abc import Iterator

from lane_tools.bench.timing import Bench, Figure
from lane_tools.ros.live_trials import in_own_process, soak

DURATION_S = 30 * 60
RATE_HZ = 10
SIZE = (640, 360)


def run(bench: Bench) -> Iterator[Figure]:
    yield from in_own_process(soak, 1 if bench.quick else DURATION_S, RATE_HZ, SIZE)
