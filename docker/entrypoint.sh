#!/usr/bin/env bash
set -e
# shellcheck source=/dev/null
source /opt/laneway/install/setup.bash
exec "$@"
