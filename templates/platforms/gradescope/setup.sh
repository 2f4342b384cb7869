#!/bin/bash
set -euo pipefail
sh /autograder/source/installer/install.sh {{ home }}
{% if not parts.forwards %}

# The build fails here if this image cannot grade.
task=/autograder/source/task
{{ home }}/run try "$task" "$task"/exercises/*/solutions/{{ parts.exercise.reference.name }}
{% endif %}
