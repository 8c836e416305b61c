from pathlib import Path

from setuptools import find_packages, setup

NAME = "lane_bringup"

setup(
    name=NAME,
    version="0.2.0",
    packages=find_packages(),
    package_data={NAME: ["config/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml", *map(str, Path().glob("*.launch.py"))]),
        (f"share/{NAME}/config", [*map(str, Path("config").iterdir())]),
    ],
    entry_points={"console_scripts": ["describe = lane_bringup.describe:main"]},
)
