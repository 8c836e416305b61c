"""Runs `eval bag` with a scripted pipeline in place of the real one."""

from dataclasses import replace

import numpy as np

from lane_core.camera import Camera
from lane_core.settings import Settings
from lane_tools.batch import Job
from lane_tools.inputs import Input, InputCamera
from lane_tools.pipelines import PIPELINES
from lane_tools.replay import metrics
from lane_tools.replay.run import replay

CAMERA = Camera.from_fov((160, 90), 70, 1.4, 5)
IMAGE = np.zeros((90, 160, 3), np.uint8)


def evaluate(path, out, pipeline, name="lanes", steering_topic=None, **camera):
    entry = replace(PIPELINES[name], node="node")
    replay(Job(entry, pipeline, Settings(), Input(path, InputCamera(**camera)), out), steering_topic, 2.0)
    return metrics.load_run(out)


def values(run):
    return {name: metric.value for name, metric in run.metrics.items()}
