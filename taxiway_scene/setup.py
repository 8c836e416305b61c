from setuptools import find_packages, setup

NAME = "taxiway_scene"

setup(
    name=NAME,
    version="0.2.0",
    packages=find_packages(),
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    entry_points={"console_scripts": ["taxiway_detector = taxiway_scene.node:main"]},
)
