name: laneway

x-image: &image
  context: ..
  dockerfile: docker/Dockerfile

x-node: &node
  init: true
  stop_signal: SIGINT # What ros2 launch passes on to its nodes.
  # Images travel through shared memory, which must be the same as the camera driver's.
  network_mode: host
  ipc: host
  environment:
    - ROS_DOMAIN_ID
    - ROS_AUTOMATIC_DISCOVERY_RANGE
  volumes:
    - ${LANEWAY_DATA:-..}:/data

services:
  laneway:
    <<: *node
    build: { <<: *image, target: cpu }

  cuda:
    <<: *node
    profiles: [cuda]
    build: { <<: *image, target: cuda }
    command: ros2 launch lane_bringup road.launch.py params_file:=/opt/laneway/source/docker/cuda.yaml
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }

  # The tests that need launch, cv_bridge and rosbag2.
  test:
    profiles: [test]
    build: { <<: *image, target: cpu }
    init: true
    network_mode: none
    shm_size: 512m # Each process that publishes images takes 32 MB, and Docker's default is 64 MB.
    working_dir: /opt/laneway/source
    command: python -m pytest -p no:cacheprovider launch/test lane_core/test/test_cv_bridge_parity.py
