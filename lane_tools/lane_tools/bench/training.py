"""Lane training with its loader, against the same steps on tensors already in memory."""

import time
from collections.abc import Iterator
from itertools import repeat
from typing import Any

from torch.utils.data import default_collate

from lane_perception.datasets import open_dataset
from lane_perception.network.condlanenet import CondLaneNet
from lane_perception.training.examples import Source
from lane_perception.training.loop import Schedule, lane_training
from lane_tools.bench.timing import Bench, Figure
from lane_tools.experiments.rendered_lanes import render_dataset


def run(bench: Bench) -> Iterator[Figure]:
    schedule = Schedule.checked({"steps": 3, "batch_size": 2} if bench.quick else {"steps": 24})
    render_dataset(bench.scratch / "stills", range(4 if bench.quick else 64))
    sources = [Source("stills", open_dataset(bench.scratch / "stills", "train").samples, 1.0)]
    rates = []
    for in_memory in (False, True):
        training: Any = lane_training(CondLaneNet("slim"), sources, schedule)
        ends: list[float] = []
        training.on_train_batch_end = lambda *_, ends=ends: ends.append(time.perf_counter())
        if in_memory:
            batch = default_collate([training.examples[index] for index in range(schedule.batch_size)])
            training.train_dataloader = lambda batch=batch: repeat(batch)
        training.run(bench.scratch / f"training-{in_memory}", resume=False, quiet=True)
        settled = ends[len(ends) // 4 :]
        rates.append(schedule.batch_size * (len(settled) - 1) / (settled[-1] - settled[0]))
    yield Figure("lane training", rates[0], "frames/s")
    yield Figure("lane training, share of the rate in memory", 100 * rates[0] / rates[1], "%")
