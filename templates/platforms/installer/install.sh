#!/bin/sh
# Installs Warpgrade in the folder $1, which every user must be able to reach. With `once` as $2,
# it skips the work that only pays over many gradings, and $3 is the one submission.
# WARPGRADE_PYTHON may name a Python that already has requirements.txt. Nothing is downloaded then.
set -eu
umask 022
installer=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
chmod 755 "$1"
# Python, pip and uv all read files in the working folder, which could be a student's.
cd "$1"
home=$PWD

python=${WARPGRADE_PYTHON:-}
if [ -z "$python" ]; then
    if ! uv=$(command -v uv); then
        if ! python3 -m pip --version >/dev/null 2>&1; then
            apt-get update -qq
            DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
                python3-pip ca-certificates >/dev/null
        fi
        python3 -m pip install --quiet --no-cache-dir --target "$home/uv" uv
        uv=$home/uv/bin/uv
    fi
    # uv downloads this Python unless the system has it. Ubuntu 22.04 has only 3.10.
    export UV_PYTHON_INSTALL_DIR="$home/python" UV_NO_CACHE=1 UV_SYSTEM_CERTS=1
    "$uv" venv --quiet --no-project --clear --python {{ python }} "$home/env"
    python=$home/env/bin/python
    "$uv" pip install --quiet --python "$python" --compile-bytecode --no-deps \
        --requirements "$installer/requirements.txt"
    rm -rf "$home/uv"
    if [ -d "$home/python" ]; then
        # A few of its files are not meant to compile.
        "$python" -m compileall -qq -x '/(tests?|idlelib)/' "$home/python" || true
    fi
fi

rm -rf code
"$python" -m zipfile --extract "$installer/warpgrade.zip" code
"$python" -m compileall -q code
printf '%s\n' "$python" > interpreter
cp "$installer/run" run
chmod 755 run
{% if not forwards %}

if [ "${2:-}" != once ]; then
    PYTHONPATH=$home/code WARPGRADE_CACHE=$home/cache "$python" -m warpgrade.device.virtual.warm
fi

if [ -z "${WARPGRADE_PYTHON:-}" ]; then
    PYTHONPATH=$home/code PIP_NO_CACHE_DIR=1 "$python" -m warpgrade.export.bundle.toolchain \
        "{{ languages }}" ${3:+"$3"}
fi
{% endif %}
