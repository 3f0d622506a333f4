"""Streams and the collective reader, over the C API. Importing these loads MPI."""
