"""The control path, from what is seen to a vehicle command. It knows no network, log or image.

Start at `controller.py`, which decides, and `gate.py`, which has the last word.
"""
