"""Blue edge lights. They stand upright, so they are found in the strip and followed down to the foot."""

import math

import numpy as np

from lane_core.arrays import Array, Points
from taxiway_scene.compiled import compiled
from taxiway_scene.maps.channels import Channels, color_at
from taxiway_scene.maps.ridges import places_of, shifted_row
from taxiway_scene.maps.top_view import TopView

LAMP_HEIGHT_M, TALLEST_M = 0.36, 0.8
"""The first is assumed when no stem can be seen."""
BESIDE_LAMP_M, ECHO_M = 0.3, 2.0
RING_ANGLES = np.radians(range(-230, 51, 20)).tolist()
RING = tuple((math.cos(a), min(math.sin(a), 1.6 * math.sin(a))) for a in RING_ANGLES)
"""Around a lamp, but for its stem below. A tall lamp needs room above."""
FAINTEST_EXCESS, FAINTEST_LAMP = 13.0, 0.24
"""Levels of blue: above the ripples of compression, and for each pixel that a square metre covers."""
ECHO_PX, ECHO_SHARE = 9, 0.27
DULLEST_BLUE, USUAL_BLUE, VIVID_BLUE = 62.0, 96.0, 145.0
"""Of the lamp's own colour, once the background is taken out: blue less the greater of red and green."""
# Isolation is a spot's least excess of blue over its mean one. Clarity is that mean over the least allowed.
FAIR_ISOLATION, GOOD_ISOLATION, FAIR_CLARITY, GOOD_CLARITY = 0.18, 0.45, 1.7, 2.0
BLUE_RING_SHARE = 0.6
DEEPEST_DIP = 0.4  # How much bluer than a lamp any of its ring may be, as a share of the least excess.
MOST_CANDIDATES, MOST_BEACONS = 20_000, 300


def find_beacons(channels: Channels, view: TopView) -> tuple[Points, Array]:
    """Each light's foot on the ground, and its confidence."""
    reaches = (BESIDE_LAMP_M * view.columns_per_metre + 2).astype(np.int64)
    floor = max(4.0 * channels.noise, FAINTEST_EXCESS / 2)
    dips = view.scratch("flags", np.bool_)
    _flag_dips(channels.yellow.ravel(), reaches, math.ceil(floor), dips)
    places = places_of(dips, MOST_CANDIDATES)
    least = np.maximum(FAINTEST_EXCESS * np.maximum(channels.row_levels.contrast, 0.4), 0.75 * floor)
    lamps = _lamps(places, channels.yellow, channels.smooth, view.columns_per_metre, reaches, least)
    lamps = lamps[np.argsort(-lamps[:, 2], kind="stable")[:MOST_BEACONS]]
    scales = np.array([view.columns_per_metre, view.drop_per_metre, view.lean_per_metre])
    # The scales are those of the ground behind the lamp. Its foot is nearer, the more so for a low camera.
    heights = tuple(h / max(1 - h / view.camera.mount.height, 0.25) for h in (LAMP_HEIGHT_M, TALLEST_M))
    feet = _feet(lamps, channels.smooth, scales, heights, view.centre_column, channels.noise)
    ground = view.ground(feet[:, :2])
    placed = np.isfinite(view.camera.to_image(ground)[:, 0])  # A foot below the image may be beyond the lens.
    placed &= ~_is_echo(ground @ (1, 1j))
    return ground[placed], feet[placed, 2]


def _is_echo(places: Array) -> Array:
    """Compression repeats a lamp beside itself. `places` are complex numbers, the clearest first."""
    return np.triu(np.abs(places[:, None] - places) < ECHO_M, 1).any(axis=0)


@compiled
def _flag_dips(yellow: Array, reaches: Array, floor: int, dips: Array) -> None:
    """Spots that are less yellow than what lies left, right and above."""
    height, width = dips.shape
    floor16 = np.int16(floor)
    for row in range(height):
        start, reach = row * width, reaches[row]
        here, flags = yellow[start : start + width], dips[row]
        west, east = shifted_row(yellow, start, -1, width), shifted_row(yellow, start, 1, width)
        north, south = shifted_row(yellow, start, -width, width), shifted_row(yellow, start, width, width)
        left, right = shifted_row(yellow, start, -reach, width), shifted_row(yellow, start, reach, width)
        above = shifted_row(yellow, start, -2 * reach * width, width)
        for i in range(width):
            lowest = (here[i] <= min(west[i], north[i])) & (here[i] < min(east[i], south[i]))
            flags[i] = lowest & (np.int16(here[i] + floor16) < min(left[i], right[i], above[i]))


@compiled
def _blue_excess(here: tuple[float, float, float], beside: tuple[float, float, float]) -> float:
    """Blue beyond what a lighter or darker patch of the background would have."""
    return here[0] - (beside[0] + 4) * (here[1] + here[2] + 8) / (beside[1] + beside[2] + 8) + 4


@compiled
def _unmixed_blueness(here: tuple[float, float, float], beside: tuple[float, float, float]) -> float:
    """A far lamp is a small share of its pixel, so the change from the background is carried further."""
    gain = 1e3
    for channel in range(3):
        change = here[channel] - beside[channel]
        room = 255 - beside[channel] if change > 0 else beside[channel] + 25
        gain = min(gain, room / (abs(change) + 1e-3))
    gain = max(gain, 1.0)
    blue, green = beside[0] + gain * (here[0] - beside[0]), beside[1] + gain * (here[1] - beside[1])
    return blue - max(0.85 * green, beside[2] + gain * (here[2] - beside[2]), 0.0)


@compiled
def _yellow_nearby(yellow: Array, x: int, y: int) -> float:
    """How far the yellowest pixel around rises above their mean. Compression echoes it in blue."""
    highest, total, count = -1e3, 0.0, 0
    for v in range(max(y - ECHO_PX, 0), min(y + ECHO_PX + 1, yellow.shape[0])):
        for u in range(max(x - ECHO_PX, 0), min(x + ECHO_PX + 1, yellow.shape[1])):
            highest, total, count = max(highest, yellow[v, u]), total + yellow[v, u], count + 1
    return highest - total / count


@compiled
def _is_lamp(bluenesses: Array, isolation: float, clarity: float) -> bool:
    """Bare pavement between a yellow line and the grass is bluer than both, but it is dull and goes on.

    `isolation` is 1 for a spot that stands out equally all round. The less it does, the bluer it must be.
    """
    if isolation > max(FAIR_ISOLATION, 0.3 / clarity):
        needed = DULLEST_BLUE if isolation > GOOD_ISOLATION and clarity > GOOD_CLARITY else USUAL_BLUE
    else:
        needed = VIVID_BLUE if clarity > FAIR_CLARITY else math.inf
    votes = 0
    for blueness in bluenesses:
        votes += blueness > needed
    return votes > BLUE_RING_SHARE * len(bluenesses)


@compiled
def _lamps(
    places: Array, yellow: Array, smooth: Array, scales: Array, reaches: Array, floors: Array
) -> Array:
    """The dips that are blue against all their surroundings: x, y and how clearly."""
    lamps, count, bluenesses = np.empty((len(places), 3)), 0, np.empty(len(RING))
    for place in places:
        y, x = divmod(place, smooth.shape[1])
        here, reach = color_at(smooth, x, y), reaches[y]
        # A near lamp fills pixels, so a faint spot there is something else.
        least = max(floors[y], min(FAINTEST_LAMP * scales[y] ** 2, 0.1 * (here[1] + here[2]) + 30))
        lowest, total, lowest_allowed = 1e3, 0.0, -DEEPEST_DIP * least
        for index, (dx, dy) in enumerate(RING):
            beside = color_at(smooth, x + round(dx * reach), y + round(dy * reach))
            excess = _blue_excess(here, beside)
            lowest, total = min(lowest, excess), total + excess
            if lowest < lowest_allowed:
                break
            bluenesses[index] = _unmixed_blueness(here, beside)
        mean = total / len(RING)
        if mean > least and lowest > lowest_allowed and _is_lamp(bluenesses, lowest / mean, mean / least):
            least = max(least, ECHO_SHARE * _yellow_nearby(yellow, x, y))
            if mean < least:
                continue
            lamps[count, 0], lamps[count, 1], lamps[count, 2] = x, y, mean / least
            count += 1
    return lamps[:count]


@compiled
def _standing_out(smooth: Array, x: int, y: int, aside: int) -> float:
    """How much a pixel differs, in the same way, from those on its left and right."""
    here, left, right = color_at(smooth, x, y), color_at(smooth, x - aside, y), color_at(smooth, x + aside, y)
    agreement = 0.0
    for channel in range(3):
        agreement += (here[channel] - left[channel]) * (here[channel] - right[channel])
    return math.sqrt(max(agreement, 0.0))


@compiled
def _feet(
    lamps: Array, smooth: Array, scales: Array, heights: tuple[float, ...], centre: float, noise: float
) -> Array:
    """`lamps` come clearest first. Fainter spots on a light that is already placed are dropped."""
    across, upright, leaning = scales[0], scales[1], scales[2]
    usual_height, greatest_height = heights
    feet, tops, count = np.empty((len(lamps), 3)), np.empty(len(lamps)), 0
    for x, y, clarity in lamps:
        column, row = int(x), int(y)
        aside, tallest = int(0.15 * across[row] + 2), greatest_height * upright[row]
        placed = False
        for i in range(count):
            placed |= abs(feet[i, 0] - x) < aside + 1 and abs(tops[i] - y) < tallest + 2
        if placed:
            continue
        texture = 0.0
        for offset in range(-3, 4):
            side = -1 if offset % 2 else 1
            texture += _standing_out(smooth, column + 2 * aside * side, row + offset, aside) / 7
        least, drop = 2.5 * texture + noise + 6, 0
        lean = (centre - x) * leaning[row] / max(upright[row], 0.1)
        while drop < tallest + 1 and row + drop + 1 < smooth.shape[0]:
            u = int(x + lean * (drop + 1) + 0.5)
            if max([_standing_out(smooth, u + side, row + drop + 1, aside) for side in (-1, 0, 1)]) < least:
                break
            drop += 1
        if drop >= tallest + 1:  # It has run on down a painted stripe.
            drop = 0
        stem_unseen = drop < 0.2 * upright[row] + 2
        length = max(drop - 1.0, usual_height * upright[row] if stem_unseen else 0.0)
        feet[count, 0], feet[count, 1], feet[count, 2] = x + lean * length, y + length, 1 - 0.5 / clarity
        tops[count] = y
        count += 1
    return feet[:count]
