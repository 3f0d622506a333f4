#!/bin/sh
# Usage, under tests/jobs/nodes/shared_fs.sh: two_clients.sh BENCHMARK...
#
# Runs the benchmark on the shared file system, with a rank and a core for each of the two nodes.
set -eu
printf 'rank 0=node1 slot=0\nrank 1=node2 slot=1\n' >/run/ranks
# shellcheck disable=SC2154 # two_nodes.sh has set it to its own path.
export MPIEXEC="'$OMPI_MCA_plm_rsh_agent' --on node1 mpiexec -host node1,node2 --rankfile /run/ranks"
exec "$@" --directory /run/shared --no-simulated --ranks 2
