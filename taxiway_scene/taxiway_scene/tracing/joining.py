"""From pieces to whole lines: twins are dropped, gaps are bridged, and trunks go straight through forks."""

import math
from collections.abc import Sequence

import numpy as np

from lane_core.arrays import Array, Points
from taxiway_scene.maps.channels import Channels
from taxiway_scene.tracing.traces import Trace, locate

TWIN_M, TWIN_PX = 0.62, 3.0
"""Stripes this close belong to one marking."""
LEAST_OWN_PX, LEAST_OWN_SHARE, CLEAR_OF_TWIN = 14.0, 0.15, 1.6
"""A partial twin is kept if this much of it runs alone, and it gets this many times as far as a twin."""
SOLID_FILL, ON_LINE_M = 0.9, 0.15
END_PX = 24.0
"""The stretch that gives the direction of an end."""
WIDEST_KINK = math.radians(35)
# A link costs its kink and its sideways miss, each as a share of what is allowed. A longer gap allows more.
ALLOWED_MISS_PX, ALLOWED_MISS_SHARE, DEAREST_LINK = 3.0, 0.06, 1.3
# A gap is blocked by this many probes that are darker or brighter than these multiples of the pavement.
PROBE_SPACING_PX, BLOCKING_PROBES, DARKEST_GAP, BRIGHTEST_GAP = 4, 5, 0.72, 1.5
FORK_STRETCH_M, SHORTEST_BRANCH_SHARE = 14.0, 0.6
FORK_MARGIN = math.radians(1.5)


def without_twins(
    traces: list[Trace], others: Sequence[Trace] = (), breadth: float = TWIN_M, followed: Points | None = None
) -> list[Trace]:
    """Less what only runs beside a better line or one of `others`, as an enhanced line's dashes do."""
    kept = list(others)
    for trace in sorted(traces, key=lambda trace: _merit(trace, followed), reverse=True):
        reach = np.maximum(breadth * trace.scales, TWIN_PX)
        margin, apart = 2 * float(reach.max()), np.full(len(trace), np.inf)
        beside = np.zeros(len(trace), bool)
        for other in kept:
            if trace.is_within(margin, other):
                distances, stations = locate(trace.pixels, other.corners)
                apart = np.minimum(apart, distances)
                beside |= (distances < reach) & (stations > 0) & (stations < other.corner_length - 1e-3)
        own = np.flatnonzero(~beside)
        enough = len(own) / len(trace) > max(LEAST_OWN_SHARE, LEAST_OWN_PX / (trace.pixel_length + 1e-9))
        if len(own) == len(trace) and apart.max() > reach[0]:
            kept.append(trace)
        elif enough and np.any(apart > CLEAR_OF_TWIN * reach):
            # An end stays as far as it closes in on the other line, as at a fork.
            closed = np.flatnonzero(apart < 1.0 + 0.3 * trace.widths)
            start = max(closed[closed < own[0]], default=own[0])
            stop = min(closed[closed > own[-1]], default=own[-1])
            kept.append(trace[start : stop + 1])
    return kept[len(others) :]


def _merit(trace: Trace, followed: Points | None) -> float:
    """Where another line merges into the followed one, it is the other that counts as the twin."""
    if followed is not None and trace.fill > SOLID_FILL:
        nearest = trace.ground[np.hypot(*trace.ground.T).argmin()]
        if locate(nearest[None], followed)[0][0] < ON_LINE_M:
            return math.inf
    return float(trace.weights.sum()) * trace.fill**2


def join(traces: list[Trace], channels: Channels, longest_gap: float) -> list[Trace]:
    """Link ends that point at each other over open pavement, the best matched first."""
    if len(traces) < 2:
        return traces
    # Trace i has the ends 2i and 2i + 1.
    ends = np.array([_end(trace, side) for trace in traces for side in (0, 1)])
    partners: dict[int, int] = {}
    groups = list(range(len(traces)))
    for a, b in _facing_ends(ends, np.repeat([trace.length for trace in traces], 2), longest_gap):
        free = a not in partners and b not in partners and groups[a // 2] != groups[b // 2]
        if free and _is_open(channels, ends[a, 0], ends[b, 0], traces[a // 2], traces[b // 2]):
            partners[a], partners[b] = b, a
            groups = [groups[a // 2] if group == groups[b // 2] else group for group in groups]
    joined, done = [], set()
    for end in range(len(ends)):
        if end not in partners and end // 2 not in done:
            chain, entry = [], end
            while entry >= 0:
                done.add(entry // 2)
                chain.append(traces[entry // 2].samples[:: -1 if entry % 2 else 1])
                entry = partners.get(entry ^ 1, -1)  # Leave by the trace's other end.
            joined.append(_linked(chain, traces[end // 2]) if len(chain) > 1 else traces[end // 2])
    return joined


def straighten_forks(traces: list[Trace]) -> list[Trace]:
    """Where a cluster took the turn at a fork, give the trunk its straight continuation back."""
    traces = list(traces)
    tips = np.array([trace.pixels[end] for trace in traces for end in (0, -1)]).reshape(-1, 2)
    for trunk in range(len(traces)):
        for tip in np.flatnonzero(locate(tips, traces[trunk].corners)[0] < 2 * END_PX).tolist():
            branch, is_last = divmod(tip, 2)
            if branch == trunk:
                continue
            if swapped := _swap(traces[trunk], traces[branch][::-1] if is_last else traces[branch]):
                for index, trace in zip((trunk, branch), swapped, strict=True):
                    traces[index], tips[2 * index : 2 * index + 2] = trace, trace.pixels[[0, -1]]
    return traces


def _swap(trunk: Trace, branch: Trace) -> tuple[Trace, Trace] | None:
    """`branch` starts on `trunk`. Returns the new trunk and branch, if that makes the trunk straighter."""
    apart = np.hypot(*(trunk.pixels - branch.pixels[0]).T)
    fork = int(apart.argmin())
    if apart[fork] > 0.5 * trunk.widths[fork] + 3.0:
        return None
    way = 1 if trunk.tangents[fork] @ branch.tangents[0] > 0 else -1
    stem, onward = trunk.samples[fork::-way][::-1], trunk.samples[fork::way]
    if min(len(stem), len(onward)) < 4:
        return None
    remaining = trunk.length - trunk.stations[fork] if way > 0 else trunk.stations[fork]
    if branch.length < SHORTEST_BRANCH_SHARE * min(remaining, FORK_STRETCH_M):
        return None
    # The stem's direction is taken from well before the fork, where the two lines do not yet overlap.
    stretch = min(FORK_STRETCH_M, branch.length)
    stations = trunk.stations[fork] + way * np.array([-1.5 * FORK_STRETCH_M, -0.5 * FORK_STRETCH_M, stretch])
    before, near, turned = (_place(trunk, station) for station in stations)
    before = before if abs(before - near) > 2 else near
    near = near if before != near else complex(*trunk.ground[fork])
    onto_trunk, onto_branch = (
        abs(np.angle((to - near) / (near - before + 1e-9))) for to in (turned, _place(branch, stretch))
    )
    if onto_branch + FORK_MARGIN > min(onto_trunk, WIDEST_KINK):
        return None
    return _linked([stem, branch.samples], trunk), Trace(onward, trunk.view)


def _place(trace: Trace, station: float) -> complex:
    return complex(*trace.ground[trace.index_at(station)])


def _end(trace: Trace, side: int) -> tuple[Points, Points, Points, Points]:
    """The tip and a point further in, in the strip and then on the ground."""
    reach = END_PX + 2 * trace.widths[-side]
    inner = int(trace.pixel_stations.searchsorted(trace.pixel_length - reach if side else reach))
    inner = min(inner, len(trace) - 1 - side)
    return trace.pixels[-side], trace.pixels[inner], trace.ground[-side], trace.ground[inner]


def _facing_ends(ends: Array, lengths: Array, longest_gap: float) -> list[tuple[int, int]]:
    tip, inner, ground_tip, ground_inner = (ends @ (1, 1j)).T
    spans = np.abs(ground_tip[:, None] - ground_tip)
    a, b = np.nonzero(np.triu(spans < np.minimum(lengths[:, None] + lengths, longest_gap)))
    two_traces = a // 2 != b // 2
    a, b = a[two_traces], b[two_traces]
    outward, ground_outward = (v / (np.abs(v) + 1e-9) for v in (tip - inner, ground_tip - ground_inner))
    # On one arc, the gap runs along the mean of the two ends' directions.
    mean = outward[a] - outward[b]
    gap = (tip[b] - tip[a]) * mean.conj() / (np.abs(mean) + 1e-9)
    # Foreshortening sharpens a bend along the view, and flattens a corner across it.
    seen, true = (np.abs(np.angle(-v[a] * v[b].conj())) for v in (outward, ground_outward))
    kink = np.minimum(true, np.maximum(seen, np.minimum(true / 2, 4 * seen)))
    cost = np.abs(gap.imag) / (ALLOWED_MISS_PX + ALLOWED_MISS_SHARE * np.abs(gap.real)) + kink / WIDEST_KINK
    longest_overlap = np.abs(tip - inner)[a] + np.abs(tip - inner)[b]
    facing = np.flatnonzero((cost < DEAREST_LINK) & (kink < WIDEST_KINK) & (gap.real > -longest_overlap))
    order = facing[np.argsort((cost + spans[a, b] / longest_gap)[facing])]
    return list(zip(a[order].tolist(), b[order].tolist(), strict=True))


def _is_open(channels: Channels, start: Points, end: Points, one: Trace, other: Trace) -> bool:
    """Whether nothing much darker or brighter than pavement, such as a propeller, lies in a gap."""
    count = int(math.dist(start, end) / PROBE_SPACING_PX)
    if count < 3:
        return True
    columns, rows = (start + np.linspace(0, 1, count)[:, None] * (end - start)).T.astype(int)
    height, width = channels.grass.shape
    places = rows.clip(0, height - 1), columns.clip(0, width - 1)
    levels, grass = channels.smooth[places][:, 2], channels.grass[places]
    ratios = (levels + 10.0) / (max(one.brightness, other.brightness) + 10.0)
    blocked = ((ratios < DARKEST_GAP) | (ratios > BRIGHTEST_GAP)) & (grass == 0)
    return int(np.count_nonzero(blocked)) < BLOCKING_PROBES


def _linked(parts: list[Array], like: Trace) -> Trace:
    """Where one part starts before the last has ended, the overlap is left out."""
    samples = parts[0]
    for part in parts[1:]:
        last_pixels = samples[-4:, :2]
        onward, offsets = last_pixels[-1] - last_pixels[0], part[:, :2] - last_pixels[-1]
        fresh = (offsets @ onward > 0) | (np.hypot(*offsets.T) > 2 * (END_PX + 2 * part[0, 2]))
        samples = np.vstack([samples, part[int(fresh.argmax()) :]])
    return Trace(samples, like.view)
