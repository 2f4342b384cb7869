# Warpgrade itself, for machines that do not run Linux: see docs/students/install.md.
# The image that `--sandbox docker` runs submissions in is another one, templates/Dockerfile.
ARG BASE=python:3.12-slim
FROM ${BASE}

COPY pyproject.toml README.md /tmp/source/
COPY grader /tmp/source/grader
COPY exercises /tmp/source/exercises
COPY solutions /tmp/source/solutions
COPY templates /tmp/source/templates

# Progress is kept in the mounted folder, so that it outlives the container.
ENV PATH=/opt/warpgrade/bin:$PATH \
    WARPGRADE_CACHE=/var/cache/warpgrade \
    WARPGRADE_DATA=/work/.warpgrade

# "[server]" for the service.
ARG EXTRAS=""
# What `warpgrade install` fetches. Without "triton" the image is up to 1.8 GB smaller.
ARG LANGUAGES="cuda triton"
ARG WARPGRADE_TORCH_INDEX=""
RUN python3 -m venv /opt/warpgrade \
 && pip install --no-cache-dir "/tmp/source${EXTRAS}" \
 && rm -r /tmp/source \
 && python -m warpgrade.device.virtual.warm \
 && for it in ${LANGUAGES}; do PIP_NO_CACHE_DIR=1 warpgrade install "$it" || exit; done \
 && _WARPGRADE_COMPLETE=source_bash warpgrade >> /etc/bash.bashrc

WORKDIR /work
CMD ["bash"]
