from pathlib import Path

from spack.package import depends_on, requires, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Apio(CMakePackage):
    """AP-IO writes checkpoints and output of MPI solvers to plain HDF5, in the background."""

    # The checkout that holds this file.
    git = Path(__file__).resolve().parents[5].as_uri()

    version("main", branch="main")

    variant("cc", default=False, description="Build the compiler wrapper apio-cc")
    variant("fortran", default=False, description="Build the Fortran module")

    requires("platform=linux", msg="AP-IO runs only on Linux")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.22:", type="build")
    depends_on("cli11@2.1:", type="build")
    depends_on("nlohmann-json@3.9:", type="build")
    depends_on("cereal@1.3.1:", type="build", when="+cc")

    depends_on("mpi@3:")
    depends_on("hdf5@1.10.3:")
    depends_on("fmt@9: +pic")
    depends_on("isa-l@2.30:")
    depends_on("libinih")
    depends_on("xxhash@0.8:")
    depends_on("llvm@16:22 +clang +llvm_dylib +link_llvm_dylib", when="+cc")

    sanity_check_is_file = ["bin/apio", "include/apio/apio.h"]  # noqa: RUF012

    def cmake_args(self):
        arguments = [
            self.define("APIO_FETCH", "none"),
            self.define("HDF5_ROOT", self.spec["hdf5"].prefix),
            self.define_from_variant("APIO_BUILD_CC", "cc"),
            self.define_from_variant("APIO_BUILD_FORTRAN", "fortran"),
        ]
        if self.spec.satisfies("+cc"):
            arguments.append(self.define("APIO_LLVM_ROOT", self.spec["llvm"].prefix))
        return arguments
