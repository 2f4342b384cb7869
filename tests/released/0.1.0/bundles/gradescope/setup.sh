#!/bin/bash
set -euo pipefail
sh /autograder/source/installer/install.sh /opt/warpgrade-bundle

# The build fails here if this image cannot grade.
task=/autograder/source/task
/opt/warpgrade-bundle/run try "$task" "$task"/exercises/*/solutions/reference.py
