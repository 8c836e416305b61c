"""Named kinds of light and weather, each with seeded variety."""

from typing import Literal, TypeAlias

from numpy.random import Generator

from lane_sim.rendering.world import Color, Look

Weather: TypeAlias = Literal["clear", "shadows", "overcast", "wet", "dusk", "fog", "night"]


def random_look(rng: Generator, weather: Weather = "clear") -> Look:
    def varied(color: Color, low: float = 0.85, high: float = 1.1) -> Color:
        blue, green, red = (rng.uniform(low, high) * rng.normal(1, 0.025, 3) * color).tolist()
        return blue, green, red

    sensor = {"blur": rng.uniform(0.3, 0.6), "noise": rng.uniform(0.5, 2.5)}
    grey, white = varied((205, 205, 205)), varied((1, 1, 1))
    if weather == "night":
        dark = varied((14, 11, 10), 0.4, 1.6)
        moon = varied((0.07, 0.07, 0.07), 0.4, 2)
        return Look(dark, dark, moon, headlights=rng.uniform(12, 35), blur=0.5, noise=rng.uniform(2, 5))
    if weather == "dusk":
        light = varied((0.36, 0.42, 0.52), 0.7, 1.3)
        sky, haze = varied((120, 80, 70)), varied((100, 140, 200))
        return Look(sky, haze, light, blur=0.5, noise=rng.uniform(1.5, 4))
    if weather == "fog":
        return Look(grey, grey, varied((0.85, 0.85, 0.85)), visibility=rng.uniform(90, 400), **sensor)
    if weather in ("overcast", "wet"):
        wetness = rng.uniform(0.3, 0.8) * (weather == "wet")
        return Look(grey, grey, varied((0.8, 0.8, 0.8)), rng.uniform(600, 4000), wetness=wetness, **sensor)
    cover, depth = rng.uniform(0.1, 0.5) * (weather == "shadows"), rng.uniform(0.3, 0.7)
    sky, haze = varied((230, 175, 125)), varied((230, 220, 210))
    return Look(sky, haze, white, shadow_cover=cover, shadow_depth=depth, **sensor)
