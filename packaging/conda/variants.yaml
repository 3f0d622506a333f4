# One package is built for each MPI. To build only one, pass --variant mpi=NAME.
mpi: [mpich, openmpi]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
