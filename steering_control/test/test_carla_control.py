import math

import pytest

from steering_control.control.carla import CarlaControl, CarlaSettings
from steering_control.control.command import Command

LEFT = Command(steering_angle=0.2, speed=8.0, acceleration=2.0, engaged=True)


def test_steer_is_a_fraction_of_full_lock_and_right_positive():
    carla = CarlaControl()
    assert carla.control(LEFT, 0)["steer"] == pytest.approx(-0.2 / math.radians(70))
    carla.measure_lock([0.8, 0.8, 0.0, 0.0])
    carla.measure_lock([0.0, math.nan])
    assert carla.control(LEFT, 0)["steer"] == pytest.approx(-0.25)
    assert carla.control(LEFT._replace(steering_angle=-1.2), 0)["steer"] == 1


@pytest.mark.parametrize("drag", [0.05, 0.25])
def test_the_pedals_hold_the_speed_of_different_cars(drag):
    carla, speed = CarlaControl(), 0.0
    for step in range(1000):
        carla.measure_speed(speed, step * 0.04)
        pedals = carla.control(LEFT, step * 0.04)
        assert min(pedals["throttle"], pedals["brake"]) == 0
        speed += (4 * pedals["throttle"] - 8 * pedals["brake"] - drag * speed) * 0.04
    assert speed == pytest.approx(8, abs=0.1)


def test_a_stop_brakes():
    pedals = CarlaControl().control(Command(acceleration=4.0), 0)
    assert (pedals["throttle"], pedals["brake"]) == (0, 0.5)


def test_it_is_blind_without_a_speedometer_unless_told_there_is_none():
    carla = CarlaControl()
    assert carla.is_blind(0)
    carla.measure_speed(3.0, 0)
    carla.measure_speed(math.nan, 1.5)
    assert not carla.is_blind(0.5)
    assert carla.is_blind(1.6)
    assert not CarlaControl(CarlaSettings(speedometer=False)).is_blind(0)


@pytest.mark.parametrize("speedometer", [True, False])
@pytest.mark.parametrize("rate", [2.0, 7.0])
def test_the_brake_follows_a_falling_speed(speedometer, rate):
    carla, speed = CarlaControl(CarlaSettings(speedometer=speedometer)), 12.0
    for now in (0.04 * step for step in range(-25, 26)):
        told = 12.0 - rate * max(now, 0)
        carla.measure_speed(speed if speedometer else math.nan, now)
        pedals = carla.control(LEFT._replace(speed=told, acceleration=8.0), now)
        speed += (2.5 * pedals["throttle"] - 8 * pedals["brake"] - 0.1 * speed) * 0.04
    assert speed == pytest.approx(told, abs=1.5)
