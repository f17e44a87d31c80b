# What the scripts share: installing what each build needs.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

dependencies=$PWD/build/dependencies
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

# Installs the conda-forge packages $2... into the folder $1, unless that is there.
install_from_conda() {
  [[ ! -d $1/conda-meta ]] || return 0
  if ! command -v micromamba > /dev/null; then
    echo "This needs micromamba, to install: ${*:2}" >&2
    exit 2
  fi
  echo "Installing ${*:2} into $1" >&2
  micromamba create --yes --quiet --prefix "$1" --channel conda-forge "${@:2}" >&2
}

# Runs apt-get in the folder $1, with Debian's archive as a source of the kind $2. The system's lists stay as they are.
apt_in_folder() (
  mkdir -p "$1/lists/partial"
  cd "$1"
  source /etc/os-release
  apt-get indextargets --no-release-info --format "$2 \$(REPO_URI) \$(RELEASE) main" "Release: $VERSION_CODENAME" | sort -u > sources.list
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=- -o Dir::Cache::pkgcache=
             -o Dir::Cache::srcpkgcache= -o "Dir::State::Lists=$PWD/lists" -o APT::Sandbox::User="$(id -un)"
             -o APT::Architectures::=arm64)
  "${apt[@]}" update && "${apt[@]}" "${@:3}"
)

# Sets PETSC_DIR, unless it is set, to conda-forge's PETSc with its MPICH.
provide_petsc() {
  export PETSC_DIR=${PETSC_DIR:-$dependencies/petsc}
  [[ -e $PETSC_DIR/include/petsc.h ]] || install_from_conda "$PETSC_DIR" 'petsc=3.26.*=*real*' mpich
}

# Builds Debian's Kokkos, whose binary package is serial, with OpenMP.
provide_threaded_kokkos() {
  local prefix=$dependencies/kokkos-openmp work=$dependencies/kokkos-source
  [[ ! -d $prefix ]] || return 0
  echo "Building Kokkos with OpenMP into $prefix" >&2
  apt_in_folder "$work" deb-src source --download-only trilinos
  tar --extract --file "$work"/trilinos_*.orig.tar.* --directory "$work" --strip-components=2 --wildcards '*/packages/kokkos/*'
  cmake -S "$work/kokkos" -B "$work/build" -G Ninja --log-level=ERROR -Wno-author -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_CXX_STANDARD=17 -DCMAKE_CXX_FLAGS='-w -include cstdint' -DKokkos_ENABLE_OPENMP=ON -DCMAKE_INSTALL_PREFIX="$prefix"
  cmake --build "$work/build" --target install > "$work/log"
  rm -r "$work"
} >&2

# Installs what the preset $1 needs.
provide_for() {
  local clang=(clang-22 libclang-rt-22-dev) mpich=(libmpich-dev mpich)
  case $1 in
    default) install_packages "${base_packages[@]}" ;;
    portable) install_packages "${base_packages[@]}" "${mpich[@]}" ;;
    checked) install_packages "${base_packages[@]}" "${mpich[@]}" "${clang[@]}" llvm-22 ;;
    threads)
      install_packages "${base_packages[@]}" dpkg-dev
      install_from_conda "$dependencies/conda" openmpi=5 eigen=5
      provide_threaded_kokkos ;;
    bench)
      install_packages "${base_packages[@]}" dpkg-dev gmsh
      provide_petsc
      provide_threaded_kokkos ;;
    lint)
      install_packages "${base_packages[@]}" "${clang[@]}" clang-format-22 clang-tidy-22
      provide_petsc
      install_from_conda "$dependencies/cuda-headers" --no-deps {cuda-cudart-dev_linux-64,cuda-crt-dev_linux-64,cuda-cccl_linux-64}=12.9 \
        libcusparse-dev=12.5 libcublas-dev=12.9 ;;
    cuda) install_packages "${base_packages[@]}" "${clang[@]}" ;;
    arm64) provide_arm64 ;;
  esac
  # clang may not find GCC 16's standard library by itself.
  export GCC_INSTALL_DIR
  GCC_INSTALL_DIR=$(dirname "$(g++ -print-libgcc-file-name)")
}

# Unpacks a C++ library and a linker for arm64 from conda-forge, and MPICH, Kokkos and GoogleTest from Debian.
provide_arm64() {
  local prefix=$dependencies/arm64 package
  install_packages "${base_packages[@]}" clang-22 mpich qemu-user
  install_from_conda "$prefix/tools" gxx_impl_linux-aarch64
  [[ ! -d $prefix/root ]] || return 0
  apt_in_folder "$prefix/packages" deb download {libc6,libc6-dev,linux-libc-dev,libmpich12,libmpich-dev,libucx0,libhwloc15,libnuma1,libudev1,libibverbs1,librdmacm1,libnl-3-200,libnl-route-3-200,libtrilinos-kokkos-13.2,libtrilinos-kokkos-dev,libgtest-dev,libgmock-dev,zlib1g,zlib1g-dev}:arm64
  for package in "$prefix"/packages/*.deb; do
    dpkg-deb --extract "$package" "$prefix/root"
  done
  # Absolute paths and links would lead out of the folder.
  sed -i 's|/usr/lib/aarch64-linux-gnu/libdl.a|dl|g' "$prefix"/root/usr/lib/aarch64-linux-gnu/cmake/Kokkos*/*.cmake
  find "$prefix/root" -type l -lname '/*' -printf '%l\0%p\0' | while IFS= read -rd '' target && IFS= read -rd '' link; do
    ln -sfn "$prefix/root$target" "$link"
  done
}

# Prints the build folder of the preset $1.
folder_of() { [[ $1 == default ]] && echo build || echo "build/$1"; }

# Prints the launcher of the MPI library that the build folder $1 uses.
launcher_of() { sed -n 's/^MPIEXEC_EXECUTABLE:[A-Z]*=//p' "$1/CMakeCache.txt"; }

export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
# Open MPI may then start as root, and on fewer cores than ranks.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
