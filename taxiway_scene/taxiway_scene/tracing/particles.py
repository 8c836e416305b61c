"""One cluster of particles on the ground: its birth, and a round of the SIR filter."""

import math

import numpy as np

from lane_core.arrays import Array
from taxiway_scene.compiled import compiled, transform, transform_step, unit
from taxiway_scene.maps.marks import closeness

PARTICLE = np.dtype([(name, np.float64) for name in ("x", "y", "cos", "sin", "curvature")])

HEADING_NOISE, CURVATURE_NOISE, POSITION_NOISE_PX = 0.035, 0.008, 0.45
"""The first two are radians and 1/m, for each square root of a metre walked."""
BIRTH_HEADING_NOISE_RAD = 0.12
NOISE_SCALES = (0.25, 0.5, 1.0, 3.0)
"""Particles take turns at these multiples of the noise, so a cluster is both steady and ready for a bend."""
LONGEST_STEP_M, SHORTEST_STEP_PX = 3.0, 1.5
TIGHTEST_RADIUS_M = 4.0
UNSUPPORTED_WEIGHT, CROSSING_PENALTY = 0.02, 4.0


@compiled
def scatter(particles: Array, marks: Array, seed: int, way: float, to_ground: Array, noise: Array) -> None:
    """Birth: particles on the mark, heading along it one way or the other."""
    mark = marks[seed]
    u, v = float(mark.x), float(mark.y)
    for i in range(len(particles)):
        slip = BIRTH_HEADING_NOISE_RAD * NOISE_SCALES[i % 4] * noise[i]
        du, dv = way * (slip * mark.nx - mark.ny), way * (slip * mark.ny + mark.nx)
        particle = particles[i]
        particle.x, particle.y = transform(to_ground, u, v)
        dx, dy = transform_step(to_ground, u, v, du, dv)
        particle.cos, particle.sin = unit(dx, dy)
        particle.curvature = 0.0


@compiled
def predict(
    particles: Array, to_strip: Array, to_ground: Array, pace: float, draws: Array
) -> tuple[float, float, float]:
    """Move each particle along its arc, with Gaussian noise. Returns the metres, and the expected pixel."""
    x, y, cos, sin = 0.0, 0.0, 0.0, 0.0
    for particle in particles:
        x, y, cos, sin = x + particle.x, y + particle.y, cos + particle.cos, sin + particle.sin
    x, y = x / len(particles), y / len(particles)
    cos, sin = unit(cos, sin)
    u, v = transform(to_strip, x, y)
    du, dv = transform_step(to_strip, x, y, cos, sin)
    speed = math.sqrt(du * du + dv * dv)
    length = min(pace / speed, max(LONGEST_STEP_M, SHORTEST_STEP_PX / speed))
    aside_x, aside_y = transform_step(to_ground, u, v, -dv / speed, du / speed)
    spread, limit = math.sqrt(length + 0.2), 1 / TIGHTEST_RADIUS_M
    for i in range(len(particles)):
        particle, noise_scale = particles[i], NOISE_SCALES[i % 4]
        curvature = particle.curvature + CURVATURE_NOISE * spread * noise_scale * draws[3 * i]
        particle.curvature = min(max(curvature, -limit), limit)
        turn = particle.curvature * length + HEADING_NOISE * spread * noise_scale * draws[3 * i + 1]
        old_cos, old_sin = particle.cos, particle.sin
        particle.cos, particle.sin = unit(old_cos - turn * old_sin, old_sin + turn * old_cos)
        slip = POSITION_NOISE_PX * (0.7 + 0.075 * pace) * draws[3 * i + 2]
        particle.x += (old_cos + particle.cos) * length / 2 + slip * aside_x
        particle.y += (old_sin + particle.sin) * length / 2 + slip * aside_y
    return length, u + du * length, v + dv * length


@compiled
def correct(
    particles: Array,
    marks: Array,
    nearest: Array,
    to_strip: Array,
    likelihoods: Array,
    found: Array,
    pixels: Array,
) -> None:
    """Look up each particle in the weight map, and favour those that head along their mark."""
    for i in range(len(particles)):
        particle = particles[i]
        u, v = transform(to_strip, particle.x, particle.y)
        inside = -0.5 < u < nearest.shape[1] - 0.5 and -0.5 < v < nearest.shape[0] - 0.5
        found[i] = nearest[int(v + 0.5), int(u + 0.5)] if inside else -1
        likelihoods[i], pixels[i, 0], pixels[i, 1] = 0.0, u, v
        if found[i] >= 0:
            mark = marks[found[i]]
            du, dv = transform_step(to_strip, particle.x, particle.y, particle.cos, particle.sin)
            crossing = (du * mark.nx + dv * mark.ny) ** 2 / (du * du + dv * dv)
            distance = (u - mark.x) * mark.nx + (v - mark.y) * mark.ny
            penalty = (1 + CROSSING_PENALTY * crossing) ** 2
            likelihoods[i] = mark.weight * closeness(distance, float(mark.width)) / penalty


@compiled
def estimate(marks: Array, best: int, likelihoods: Array, pixels: Array) -> tuple[float, float]:
    """The cluster's barycentre, moved onto the middle of its line."""
    u, v, total = 0.0, 0.0, 0.0
    for i in range(len(likelihoods)):
        u += likelihoods[i] * pixels[i, 0]
        v += likelihoods[i] * pixels[i, 1]
        total += likelihoods[i]
    mark = marks[best]
    along = (v / total - mark.y) * mark.nx - (u / total - mark.x) * mark.ny
    along = min(max(along, -1.0), 1.0)
    return mark.x - along * mark.ny, mark.y + along * mark.nx


@compiled
def resample(particles: Array, spare: Array, likelihoods: Array) -> None:
    """Systematic resampling, which adds less noise than the paper's multinomial kind."""
    count = len(particles)
    interval = likelihoods.sum() / count + UNSUPPORTED_WEIGHT
    source, reached = 0, likelihoods[0] + UNSUPPORTED_WEIGHT
    for i in range(count):
        while reached < (i + 0.5) * interval and source < count - 1:
            source += 1
            reached += likelihoods[source] + UNSUPPORTED_WEIGHT
        spare[i] = particles[source]
    for i in range(count):
        particles[i] = spare[i]
