#!/bin/sh
# check-platform.sh arm|windows [pytest's arguments] cross-builds the wheel on x86-64 Debian, and
# tests it on that platform's own Python, under qemu or Wine. It needs rustup and micromamba.
set -eu
cd "$(dirname "$0")/.."
platform=$1 && shift
prefix=$PWD/target/$platform

case $platform in
arm)
    packages="qemu-user g++-aarch64-linux-gnu"
    target=aarch64-unknown-linux-gnu conda=linux-aarch64 site=lib/python3.13/site-packages
    tags="--platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64"
    options="--compatibility linux --auditwheel skip" tags="$tags --platform linux_aarch64"
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
    ;;
windows)
    packages="wine wine64 g++-mingw-w64-x86-64-posix"
    target=x86_64-pc-windows-gnu conda=win-64 site=Lib/site-packages
    options="--auditwheel skip" tags="--platform win_amd64"
    export WINEPREFIX="$prefix/wine" WINEDEBUG=-all
    # Wine's own C runtime lacks functions that NumPy calls, and its debugger would wait for a click.
    export WINEDLLOVERRIDES="ucrtbase=n,b;winedbg.exe=d"
    ;;
*) echo "choose arm or windows, not $platform" >&2 && exit 2 ;;
esac

dpkg -s $packages >/dev/null 2>&1 || { echo "first: apt-get install $packages" >&2 && exit 1; }
command -v micromamba >/dev/null || { echo "first install micromamba, which gets Python" >&2 && exit 1; }
rustup target add $target
[ -d "$prefix/conda-meta" ] || CONDA_OVERRIDE_GLIBC=2.28 CONDA_OVERRIDE_WIN=10 \
    micromamba create --quiet --yes --prefix "$prefix" --platform $conda -c conda-forge python=3.13

rm -rf "$prefix/wheel" "${prefix:?}/$site"
.venv/bin/maturin build --quiet --release --locked --target $target $options --out "$prefix/wheel"
# pip reads markers for this machine, so what only Windows needs is named.
.venv/bin/pip install --quiet --no-warn-conflicts --no-compile --target "$prefix/$site" --python-version 3.13 \
    --only-binary :all: $tags "$(echo "$prefix"/wheel/*.whl)[test]" colorama

[ $# -gt 0 ] || set -- @tests/core.txt
if [ "$platform" = arm ]; then
    # Python takes this script for itself, so the processes that it starts are emulated too.
    printf '#!/bin/sh\nexec qemu-aarch64 -L /usr/aarch64-linux-gnu -0 "$0" "%s" "$@"\n' \
        "$prefix/bin/python3.13" >"$prefix/bin/emulated"
    chmod +x "$prefix/bin/emulated"
    # qemu 7 aborts when the child of any threaded program starts a thread, and ignores memory limits.
    exec "$prefix/bin/emulated" -m pytest -q \
        --deselect tests/runtime/state/test_threads.py::test_a_child_and_a_grandchild \
        --deselect tests/navigation/mesh/test_tiles.py::test_a_kilometre_bakes "$@"
fi
for library in libstdc++-6.dll libgcc_s_seh-1.dll libwinpthread-1.dll; do
    cp "$(x86_64-w64-mingw32-g++ -print-file-name=$library)" "$prefix"
done
# Rust seeds its hash maps from a system library that Wine 8 does not have.
x86_64-w64-mingw32-gcc -shared -x c -o "$prefix/bcryptprimitives.dll" - <<'END'
unsigned char SystemFunction036(void *, unsigned long);
int ProcessPrng(void *buffer, unsigned long long size) { return SystemFunction036(buffer, size); }
END
# Python asks WMI for the system's version, through a function that Wine 8 lacks. It can do without.
rm -f "$prefix/DLLs/_wmi.pyd"
wine winecfg -v win10
# Python cannot open a terminal's or a file's handles under Wine, but it can open pipes.
true | { wine "$prefix/python.exe" -m pytest -q "$@" 2>&1 && touch "$prefix/wheel/passed"; } | cat
test -f "$prefix/wheel/passed"
