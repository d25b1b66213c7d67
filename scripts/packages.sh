# shellcheck shell=bash
# Finds or installs what ./dev needs. Sourced with $root set to the project's folder.

# Each line: a group, a Debian package, and how to tell that it is there, by a command (bin), a
# pkg-config name (pc), a Python module (py) or a header (h).
packages='
build g++ bin c++
build meson bin meson
build ninja-build bin ninja
build pkg-config bin pkg-config
build ccache bin ccache
build python3 bin python3
build esbuild bin esbuild
build protobuf-compiler bin protoc
build libprotobuf-dev pc protobuf
build libabsl-dev pc absl_statusor
build zlib1g-dev pc zlib
build libdeflate-dev pc libdeflate
build libpng-dev pc libpng
build libarchive-dev pc libarchive
build libacl1-dev pc libarchive
build libbz2-dev pc libarchive
build liblz4-dev pc libarchive
build liblzma-dev pc libarchive
build libxml2-dev pc libarchive
build libzstd-dev pc libarchive
build nettle-dev pc libarchive
build libutf8proc-dev pc libutf8proc
build libeigen3-dev pc eigen3
build liblapacke-dev pc lapacke
build liblapack-dev pc lapacke
build libblas-dev pc lapacke
build gfortran pc lapacke
build libgtest-dev pc gtest_main
build libgmock-dev pc gmock
build libcxxopts-dev h cxxopts.hpp
build libspdlog-dev h spdlog/logger.h
build libfmt-dev h fmt/format.h
build libfast-float-dev h fast_float/fast_float.h
build libxxhash-dev h xxhash.h
build libutfcpp-dev h utf8.h
build nlohmann-json3-dev h nlohmann/json.hpp
test gzip bin gzip
test time bin /usr/bin/time
test chromium bin chromium
test chromium-driver bin chromedriver
test python3-selenium py selenium
dist python3-build bin pyproject-build
dist python3-mesonpy bin pyproject-build
bench time bin /usr/bin/time
lint git bin git
lint clang-format-19 bin clang-format
lint clang-tidy-19 bin clang-tidy
lint shellcheck bin shellcheck
lint mypy bin mypy
clang clang-19 bin clang++
clang libclang-rt-19-dev bin clang++
arm g++-aarch64-linux-gnu bin aarch64-linux-gnu-g++
arm gfortran-aarch64-linux-gnu bin aarch64-linux-gnu-gfortran
arm qemu-user bin qemu-aarch64
'

is_debian() { command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; }

# LLVM's tools by their versioned names, where they have those.
versioned() { command -v "$1-19" || echo "$1"; }

is_present() {
  case $1 in
    bin) command -v "$(versioned "$2")" >/dev/null ;;
    pc) pkg-config --exists "$2" 2>/dev/null ;;
    py) python3 -c "import $2" 2>/dev/null ;;
    h) echo "#if !__has_include(<$2>)
#error
#endif" | c++ -E -x c++ - >/dev/null 2>&1 ;;
  esac
}

# need GROUP...
need() {
  local group package kind name missing=() installed=
  if is_debian; then
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n')$'\n'
  fi
  while read -r group package kind name; do
    [[ -n $group && " $* " == *" $group "* ]] || continue
    if is_debian; then
      [[ $'\n'$installed == *$'\n'"installed $package"$'\n'* ]] || missing+=("$package")
    elif ! is_present "$kind" "$name"; then
      missing+=("$name (Debian's $package)")
    fi
  done <<<"$packages"
  [ ${#missing[@]} -gt 0 ] || return 0
  if ! is_debian; then
    printf 'dev: please install %s\n' "${missing[@]}" >&2
    exit 2
  fi
  local sudo=()
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  echo "dev: installing ${missing[*]} with ${sudo[*]:+sudo }apt-get" >&2
  "${sudo[@]}" apt-get update -qq >&2 </dev/null
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# conda_install PREFIX PACKAGE...
conda_install() {
  [ ! -d "$1/conda-meta" ] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "dev: please install micromamba, to get ${*:2} from conda-forge" >&2
    exit 2
  fi
  echo "dev: installing ${*:2} from conda-forge into $1" >&2
  micromamba create -y -q -p "$1" -c conda-forge "${@:2}" >&2
}

# need_from_conda PROGRAM: for one that Debian 12 lacks.
need_from_conda() {
  ! command -v "$1" >/dev/null || return 0
  conda_install "${root:?}/build-tools/$1" "$1"
  PATH=$PATH:$root/build-tools/$1/bin
}
