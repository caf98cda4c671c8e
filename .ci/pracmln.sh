#!/bin/sh
# Build pracmln 1.2.4, the reference engine of the tests, in an environment of its own.
set -eu
cd "$(dirname "$0")/.."
env="$PWD/.venv-pracmln"
[ -f "$env/ready" ] && exit 0

rm -rf "$env"
# It uses internals that Python 3.13 removed, so it gets an older Python.
if python3.11 -c 'import ensurepip' 2>/dev/null; then
  python3.11 -m venv "$env"
else
  micromamba create -qy -p "$env" -c conda-forge python=3.11 pip
fi
# Its setup.py copies data to these folders, which are otherwise outside the environment.
export XDG_DATA_HOME="$env/share" XDG_DATA_DIRS="$env/share"
"$env/bin/pip" install --quiet "setuptools<80" wheel appdirs
# Its setup.py uses these two modules without importing them.
startup="$("$env/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/startup.pth"
echo "import setuptools, distutils.command.install" > "$startup"
# The examples are copied while it builds, so a cached wheel would lack them.
"$env/bin/pip" install --quiet --no-cache-dir --no-build-isolation pracmln==1.2.4
rm "$startup"
touch "$env/ready"
