#!/bin/bash
set -euo pipefail
sh /autograder/source/installer/install.sh /opt/warpgrade-bundle
