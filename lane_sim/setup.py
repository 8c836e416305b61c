from setuptools import find_packages, setup

NAME = "lane_sim"

setup(
    name=NAME,
    version="0.2.0",
    packages=find_packages(),
    package_data={NAME: ["gazebo/*.jinja"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    entry_points={
        "console_scripts": ["simulator = lane_sim.node:main", "gazebo = lane_sim.gazebo.node:main"]
    },
)
