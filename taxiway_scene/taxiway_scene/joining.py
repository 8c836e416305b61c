"""From pieces to whole lines: twins are dropped, gaps are bridged, and trunks go straight through forks."""

import math

import numpy as np

from lane_core.arrays import Array, Points
from taxiway_scene.channels import Channels
from taxiway_scene.traces import Trace, locate

TWIN_M, TWIN_PX = 0.62, 3.0
"""Stripes this close belong to one marking."""
LEAST_OWN_PX = 14.0
END_PX = 24.0
"""The stretch that gives the direction of an end."""
WIDEST_KINK = math.radians(35)
FORK_STRETCH_M = 14.0
FORK_MARGIN = math.radians(3)
MOST_PIECES = 120


def without_twins(traces: list[Trace]) -> list[Trace]:
    """Less the pieces that only run beside longer ones, as the dashes of an enhanced centre line do."""
    kept: list[Trace] = []
    boxes = np.empty((MOST_PIECES, 4))
    for trace in sorted(traces, key=lambda trace: -trace.samples[:, 3].sum())[:MOST_PIECES]:
        reach = np.maximum(TWIN_M * trace.scales, TWIN_PX)
        box = np.concatenate([trace.corners.min(axis=0), -trace.corners.max(axis=0)])
        overlapping = (boxes[: len(kept)] + box[[2, 3, 0, 1]]).max(axis=1) < reach.max()
        own = np.ones(len(trace), bool)
        for index in np.flatnonzero(overlapping):
            own &= locate(trace.pixels, kept[index].corners)[0] > reach
        share = np.count_nonzero(own) / len(own)
        if share > 0.25 and share * trace.pixel_length > LEAST_OWN_PX:
            boxes[len(kept)] = box
            kept.append(trace)
    return kept


def join(traces: list[Trace], channels: Channels, longest_gap: float) -> list[Trace]:
    """Link ends that point at each other over open pavement, the best matched first."""
    if len(traces) < 2:
        return traces
    ends = np.array([_end(trace, side) for trace in traces for side in (0, 1)])
    partners: dict[int, int] = {}
    groups = list(range(len(traces)))
    for a, b in _facing_ends(ends, longest_gap):
        free = a not in partners and b not in partners and groups[a // 2] != groups[b // 2]
        if free and _is_open(channels, ends[a, 0], ends[b, 0]):
            partners[a], partners[b] = b, a
            groups = [groups[a // 2] if group == groups[b // 2] else group for group in groups]
    joined, done = [], set()
    for end in range(len(ends)):
        if end not in partners and end // 2 not in done:
            chain, entry = [], end
            while entry >= 0:
                done.add(entry // 2)
                chain.append(traces[entry // 2].samples[:: -1 if entry % 2 else 1])
                entry = partners.get(entry ^ 1, -1)
            joined.append(_linked(chain, traces[end // 2]) if len(chain) > 1 else traces[end // 2])
    return joined


def straighten_forks(traces: list[Trace]) -> list[Trace]:
    """Where a cluster took the turn at a fork, give the trunk its straight continuation back."""
    traces = list(traces)
    tips = np.array([trace.pixels[end] for trace in traces for end in (0, -1)]).reshape(-1, 2)
    for t in range(len(traces)):
        for tip in np.flatnonzero(locate(tips, traces[t].corners)[0] < 12).tolist():
            b = tip // 2
            if b != t and (swapped := _swap(traces[t], traces[b][::-1] if tip % 2 else traces[b])):
                traces[t], traces[b] = swapped
                tips[[2 * t, 2 * t + 1, 2 * b, 2 * b + 1]] = np.vstack([s.pixels[[0, -1]] for s in swapped])
    return traces


def _swap(trunk: Trace, branch: Trace) -> tuple[Trace, Trace] | None:
    """`branch` starts on `trunk`. Returns the new trunk and branch, if that makes the trunk straighter."""
    apart = np.hypot(*(trunk.pixels - branch.pixels[0]).T)
    fork = int(apart.argmin())
    if apart[fork] > max(TWIN_M * trunk.scales[fork], 4.0) or branch.length < FORK_STRETCH_M / 2:
        return None
    way = 1 if trunk.tangents[fork] @ branch.tangents[0] > 0 else -1
    stem, onward = trunk.samples[fork::-way][::-1], trunk.samples[fork::way]
    if min(len(stem), len(onward)) < 4:
        return None
    # The stem's direction is taken from well before the fork, where the two lines do not yet overlap.
    stations = trunk.stations[fork] + way * FORK_STRETCH_M * np.array([-1.5, -0.5, 1.0])
    before, near, turned = (_place(trunk, station) for station in stations)
    before = before if abs(before - near) > 2 else near
    near = near if before != near else complex(*trunk.ground[fork])
    bends = [
        abs(np.angle((to - near) / (near - before + 1e-9))) for to in (turned, _place(branch, FORK_STRETCH_M))
    ]
    if bends[1] + FORK_MARGIN > bends[0]:
        return None
    return _linked([stem, branch.samples], trunk), Trace(onward, trunk.view)


def _place(trace: Trace, station: float) -> complex:
    return complex(*trace.ground[min(int(trace.stations.searchsorted(station)), len(trace) - 1)])


def _end(trace: Trace, side: int) -> tuple[Points, Points, Points, Points]:
    """The tip and a point further in, in the strip and then on the ground."""
    reach = END_PX + 2 * trace.widths[-side]
    inner = int(trace.pixel_stations.searchsorted(trace.pixel_length - reach if side else reach))
    inner = min(inner, len(trace) - 1 - side)
    return trace.pixels[-side], trace.pixels[inner], trace.ground[-side], trace.ground[inner]


def _facing_ends(ends: Array, longest_gap: float) -> list[tuple[int, int]]:
    tip, inner, ground_tip, ground_inner = (ends @ (1, 1j)).T
    a, b = np.nonzero(np.triu(np.abs(ground_tip[:, None] - ground_tip) < longest_gap))
    a, b = a[a // 2 != b // 2], b[a // 2 != b // 2]
    outward, ground_outward = (v / (np.abs(v) + 1e-9) for v in (tip - inner, ground_tip - ground_inner))
    # On one arc, the gap runs along the mean of the two ends' directions.
    mean = outward[a] - outward[b]
    gap = (tip[b] - tip[a]) * mean.conj() / (np.abs(mean) + 1e-9)
    kink = np.minimum(*(np.abs(np.angle(-v[a] * v[b].conj())) for v in (outward, ground_outward)))
    cost = np.abs(gap.imag) / (3.0 + 0.06 * np.abs(gap.real)) + kink / WIDEST_KINK
    facing = np.flatnonzero((cost < 1.3) & (kink < WIDEST_KINK) & (gap.real > -END_PX))
    order = facing[np.argsort((cost + np.abs(ground_tip[a] - ground_tip[b]) / longest_gap)[facing])]
    return list(zip(a[order].tolist(), b[order].tolist(), strict=True))


def _is_open(channels: Channels, start: Points, end: Points) -> bool:
    """Whether nothing much darker or brighter than its ends, such as a propeller, lies in a gap."""
    if math.dist(start, end) < 12:
        return True
    columns, rows = (start + np.linspace(0, 1, 12)[:, None] * (end - start)).T.astype(int)
    height, width = channels.grass.shape
    colors = channels.smooth[rows.clip(0, height - 1), columns.clip(0, width - 1)]
    red, blue = colors[:, 2] + 10.0, colors[:, 0] + 10.0
    hidden = (red < 0.5 * min(red[0], red[-1])) | (blue > 2.2 * max(blue[0], blue[-1]))
    return np.count_nonzero(hidden) < 3


def _linked(parts: list[Array], like: Trace) -> Trace:
    """Where one part starts before the last has ended, the overlap is left out."""
    samples = parts[0]
    for part in parts[1:]:
        onward = samples[-1, :2] - samples[max(-4, -len(samples)), :2]
        samples = np.vstack([samples, part[int(np.argmax((part[:, :2] - samples[-1, :2]) @ onward > 0)) :]])
    return Trace(samples, like.view)
