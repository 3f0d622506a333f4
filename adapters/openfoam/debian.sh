# Source this in bash, in the directory that `apt-get source openfoam` unpacks. Debian's openfoam
# package has neither headers nor wmake, so this takes those from the sources, and the programs and
# libraries from the package. It compiles only wmake's own tools.
# shellcheck shell=bash
if [[ ! -x wmake/wmakeLnInclude ]] || ! command -v blockMesh >/dev/null; then
  echo "debian.sh: install openfoam, and go to the directory of its source package" >&2
  return 1
fi
export WM_PROJECT=OpenFOAM WM_PROJECT_DIR=$PWD WM_DIR=$PWD/wmake
export WM_ARCH=linux64 WM_COMPILER=Gcc WM_COMPILE_OPTION=Opt WM_OPTIONS=linux64Gcc
export WM_LABEL_SIZE=32 WM_PRECISION_OPTION=DP
WM_PROJECT_VERSION=v$(sed -n 's/^api=//p' META-INFO/api-info)
FOAM_LIBBIN=$(dirname "$(command -v blockMesh)")/../lib
export WM_PROJECT_VERSION FOAM_LIBBIN
export FOAM_USER_LIBBIN=$PWD/platforms/lib FOAM_USER_APPBIN=$PWD/platforms/bin
export FOAM_TUTORIALS=$PWD/tutorials FOAM_SOLVERS=$PWD/applications/solvers
export PATH=$FOAM_USER_APPBIN:$WM_DIR:$PATH
export LIBRARY_PATH=$FOAM_LIBBIN${LIBRARY_PATH:+:$LIBRARY_PATH}
LD_LIBRARY_PATH=$FOAM_LIBBIN/openmpi-system:$FOAM_LIBBIN${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export LD_LIBRARY_PATH=$FOAM_USER_LIBBIN:$LD_LIBRARY_PATH
if [[ ! -e platforms/prepared ]]; then
  make -s -C wmake/src && wmakeLnIncludeAll src >/dev/null && touch platforms/prepared
fi
