# The camera of carla_stack.json, and carla_spawn_objects' rgb_front: 2 m up and 2 m ahead of a car's middle,
# so about 3.4 m ahead of its rear axle.
mount:
  height: 2.0
  pitch_deg: 0.0
  x: 3.4
