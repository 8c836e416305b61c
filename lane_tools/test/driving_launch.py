"""Starts `laneway run` for tests that drive."""

import yaml

from lane_tools import LANEWAY

# On a loaded machine the default timeouts would stop the vehicle, which these tests are not about.
PATIENT = {
    "/**/steering": {"ros__parameters": {"input_timeout": 2.0, "max_age": 5.0, "stall_timeout": 60.0}},
    "/**/gate": {"ros__parameters": {"timeout": 2.0}},
}
# Our Gazebo bridge waits for each answer, so only what runs on the wall clock needs patience.
IN_LOCKSTEP = PATIENT | {"/**/steering": {"ros__parameters": {"stall_timeout": 60.0}}}


def start_launch(probe, folder, *options):
    parameters = folder / "patient.yaml"
    parameters.write_text(yaml.safe_dump(IN_LOCKSTEP if options[0] == "gazebo" else PATIENT))
    return probe.run([*LANEWAY, "run", *options, "--params-file", parameters])
