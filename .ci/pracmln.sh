#!/bin/sh
# Build pracmln 1.2.4, the reference engine of the tests, in an environment of its own.
set -eu
cd "$(dirname "$0")/.."
env="$PWD/.venv-pracmln"
[ -f "$env/ready" ] && exit 0

rm -rf "$env"
"${PYTHON:-python3}" -m venv "$env"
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
