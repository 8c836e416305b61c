"""Live ROS 2 nodes in their own processes, behind a 30 Hz camera."""

from collections.abc import Iterator

from lane_tools.bench.timing import Bench, Figure
from lane_tools.ros.live_trials import RESULTS, all_pipelines, in_own_process, one_pipeline, with_default_dds
from lane_tools.ros.stop_trials import stop_times


def run(bench: Bench) -> Iterator[Figure]:
    seconds = 0.5 if bench.quick else 1.0
    yield from in_own_process(with_default_dds, 1 if bench.quick else 7)
    for pipeline in RESULTS:
        yield from in_own_process(one_pipeline, pipeline, bench.sizes, seconds)
    yield from in_own_process(all_pipelines, 1 if bench.quick else 10)
    yield from in_own_process(stop_times, 1 if bench.quick else 10)
