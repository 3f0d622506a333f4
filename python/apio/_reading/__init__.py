"""A series as a lazy dataset, with no MPI."""
