# rattler-build build --recipe packaging/conda --output-dir build/conda
package:
  name: apio
  version: 1.0.0

source:
  path: ../..

build:
  number: 0
  string: mpi_${{ mpi }}_h${{ hash }}_0
  skip: not linux
  # conda-forge has no inih, so CMake fetches that one, or takes it from ./dev download.
  script:
    - cmake -B build -G Ninja $CMAKE_ARGS -DCMAKE_INSTALL_PREFIX="$PREFIX"
      -DCMAKE_INSTALL_LIBDIR=lib -DAPIO_BUILD_CC=OFF -DAPIO_BUILD_FORTRAN=ON
      -DAPIO_DOWNLOADS="$RECIPE_DIR/../../downloads"
    - cmake --build build --target apio-installed --parallel "$CPU_COUNT"
    - cmake --install build

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ compiler('fortran') }}
    - ${{ stdlib('c') }}
    - cmake >=3.22
    - ninja
  host:
    - ${{ mpi }}
    - hdf5 * nompi_*
    - cli11
    - fmt
    - isa-l
    - nlohmann_json
    - xxhash
  run_exports:
    - ${{ pin_subpackage('apio', upper_bound='x') }}

tests:
  - package_contents:
      bin: [apio]
      lib: [apio, apio-fortran]
      include: [apio/apio.h]
  # A user's project finds the package, and its solver writes two snapshots on two ranks.
  - files:
      source: [tests/install/project/]
    requirements:
      run: ["${{ compiler('c') }}", cmake, ninja]
    script:
      env:
        OMPI_ALLOW_RUN_AS_ROOT: "1"
        OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: "1"
        PRTE_MCA_rmaps_default_mapping_policy: ":oversubscribe"
      content:
        - sed -i '/^#[FL]U /d' tests/install/project/solver.c
        - cmake -S tests/install/project -B solver -G Ninja -DLANGUAGE=C
          "-DSOURCES=solver.c;physics.c" -DLINK=apio::apio -DCOMPONENTS=fortran
        - cmake --build solver
        - mpiexec -n 2 solver/solver
        - apio verify results | grep '2 of 2 snapshots are sound'

about:
  summary: Background snapshots for MPI solvers, in plain HDF5
