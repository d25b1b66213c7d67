#!/usr/bin/env bash
# Prepares a cross build for 64-bit Arm: arm.sh FOLDER. It unpacks Debian's libraries for Arm there,
# and writes `cross.ini` for meson. The system's own packages are not touched.
set -euo pipefail

# shellcheck source=scripts/packages.sh
source "$(dirname "$0")/packages.sh"
folder=$(realpath -m "$1")
sysroot=$folder/root
[ ! -e "$folder/cross.ini" ] || exit 0

echo "dev: unpacking Debian's libraries for Arm into $sysroot" >&2
mkdir -p "$folder"/apt/{lists,cache/archives}/partial "$sysroot"
touch "$folder/apt/status"
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "APT::Sandbox::User=$(id -un)"
  -o "Dir::State::Lists=$folder/apt/lists" -o "Dir::State::status=$folder/apt/status" -o "Dir::Cache=$folder/apt/cache")
mapfile -t libraries < <(awk '$1 == "build" && $2 ~ /-dev$/ { print $2 }' <<<"$packages")
"${apt[@]}" update
"${apt[@]}" install -y --download-only --no-install-recommends "${libraries[@]}"
for package in "$folder"/apt/cache/archives/*.deb; do
  # The cross compiler has a C library of its own, whose headers must not be mixed with these.
  [[ $package == */libc6* ]] || dpkg-deb --extract "$package" "$sysroot"
done
# Installing would have made the reference LAPACK and BLAS the default ones.
for name in lapack blas; do
  ln -sf "$name-netlib.pc" "$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig/$name.pc"
done

flags="['--sysroot=$sysroot', '-L$sysroot/usr/lib/aarch64-linux-gnu']"
cat >"$folder/cross.ini" <<END
[binaries]
cpp = ['ccache', 'aarch64-linux-gnu-g++']
ar = 'aarch64-linux-gnu-ar'
pkgconfig = 'pkg-config'
exe_wrapper = ['qemu-aarch64', '-L', '/usr/aarch64-linux-gnu']

[built-in options]
cpp_args = ['--sysroot=$sysroot']
cpp_link_args = $flags

[properties]
sys_root = '$sysroot'
pkg_config_libdir = ['$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig', '$sysroot/usr/share/pkgconfig']

[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
END
