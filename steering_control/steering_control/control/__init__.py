"""The control path, from what is seen to a vehicle command. It knows no network, log or image.

Start at `controller.py`, which decides. It joins:

    where to steer    follower, along a course
    how fast to go    gap (road users), free_space, holding (taxiways), caution (an unsure lane or mount)
    when to stop      camera_watch, lane_memory, line_check, outcome; all of which lean on own_motion
    what may be sent  envelope, with its inputs' timeouts and its limits

`supervisor.py` adds what only a live system needs, and `node.py` the topics. In a process of its own,
`gate.py` has the last word, and `gate_node.py` sends that to the vehicle in one of the `outputs`.
"""
