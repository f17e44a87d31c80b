# What the scripts share: packages, the build, and the settings that let MPI start anywhere.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

base_packages=(ninja-build libopenmpi-dev openmpi-bin libtrilinos-kokkos-dev libeigen3-dev zlib1g-dev libmetis-dev
               libcli11-dev nlohmann-json3-dev libgtest-dev libgmock-dev)

# Installs those of the given Debian packages that are missing. Elsewhere, CMake names what it cannot find.
install_packages() {
  if ! command -v apt-get > /dev/null; then
    echo "This is not Debian, so nothing is installed. Partita needs the equivalents of: $*" >&2
    return
  fi
  local package missing=() sudo=()
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2> /dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Sets PETSC_DIR, unless it is set, to conda-forge's PETSc with its MPICH.
provide_petsc() {
  export PETSC_DIR=${PETSC_DIR:-$PWD/build/petsc}
  [[ -e $PETSC_DIR/include/petsc.h ]] && return
  if ! command -v micromamba > /dev/null; then
    echo "Set PETSC_DIR to a prefix that holds PETSc and its MPI, or install micromamba." >&2
    exit 2
  fi
  echo "Installing PETSc into $PETSC_DIR" >&2
  micromamba create --yes --quiet --prefix "$PETSC_DIR" --channel conda-forge 'petsc=3.26.*=*real*' mpich >&2
}

# Prints the launcher of the MPI library that the build folder $1 uses.
launcher_of() { sed -n 's/^MPIEXEC_EXECUTABLE:[A-Z]*=//p' "$1/CMakeCache.txt"; }

export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
