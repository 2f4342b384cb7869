# Warpgrade and its packages, with no exercise. One image serves every bundle from this release.
ARG BASE=ubuntu:24.04
FROM ${BASE}
ARG WARPGRADE_PYTHON
USER root
COPY installer /tmp/installer
RUN sh /tmp/installer/install.sh /opt/warpgrade-bundle && rm -r /tmp/installer
