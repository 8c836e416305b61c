# Build from the repository's root: docker build -f docker/Dockerfile -t laneway .
FROM ros:jazzy-ros-base AS build
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
WORKDIR /opt/laneway
ENV PATH=/opt/laneway/venv/bin:$PATH PIP_NO_CACHE_DIR=1

# hadolint ignore=DL3008
RUN --mount=type=bind,target=/source \
    apt-get update \
    && apt-get install -y --no-install-recommends python3-venv \
    && rosdep update --rosdistro "$ROS_DISTRO" \
    && rosdep install -y --from-paths /source --ignore-src \
    && rm -rf /var/lib/apt/lists/*

COPY . source
# The ROS packages, cv_bridge above all, are built for NumPy 1. colcon installs Laneway itself, and it runs
# in the virtual environment so that the nodes do too.
# hadolint ignore=DL3013,SC1090,SC3046
RUN python3 -m venv --system-site-packages venv \
    && pip install --upgrade pip \
    && pip install ./source hypothesis "numpy<2" \
    && pip uninstall -y laneway \
    && source "/opt/ros/$ROS_DISTRO/setup.bash" \
    && python -m colcon build --base-paths source --merge-install \
    && rm -rf build log

# ROS aborts if it cannot open its log, and a user given with --user has no home to keep it in.
ENV ROS_HOME=/tmp/ros
ENTRYPOINT ["/opt/laneway/source/docker/entrypoint.sh"]
CMD ["ros2", "launch", "lane_bringup", "road.launch.py"]

# These wheels bring the CUDA libraries with them, so the host needs only its driver.
FROM build AS cuda
# hadolint ignore=DL3013
RUN pip install "./source[train]" "numpy<2" \
    && pip uninstall -y laneway onnxruntime \
    && pip install "onnxruntime-gpu[cuda,cudnn]" "numpy<2"
USER 1000
WORKDIR /home/ubuntu

FROM build AS cpu
USER 1000
WORKDIR /home/ubuntu
