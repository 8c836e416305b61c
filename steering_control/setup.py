from setuptools import find_packages, setup

NAME = "steering_control"

setup(
    name=NAME,
    version="0.2.0",
    packages=find_packages(),
    package_data={NAME: ["models/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    entry_points={
        "console_scripts": [
            "steering = steering_control.control.node:main",
            "steering_network = steering_control.node:main",
            "gate = steering_control.control.gate_node:main",
        ]
    },
)
