from typing import Protocol, type_check_only

# Takes the arguments of the C function: a number, or for a pointer an address, a buffer or None.
# Returns False for APIO_NO_SNAPSHOT.
@type_check_only
class Call(Protocol):
    def __call__(self, *arguments: object) -> bool: ...

LANGUAGE: int

def mpi_initialized() -> bool: ...
def mpi_finalized() -> bool: ...
def mpi_init() -> None: ...
def mpi_finalize() -> None: ...
def mpi_world() -> int: ...
def mpi_rank_and_size(comm: int, /) -> tuple[int, int]: ...
def mpi_version() -> str: ...

open: Call
read_open: Call
split: Call
add_block_field: Call
set_language: Call
agree: Call
leave: Call
close: Call
abandon: Call
box_layout: Call
list_layout: Call
particle_layout: Call
block_layout: Call
uniform_mesh: Call
rectilinear_mesh: Call
unstructured_mesh: Call
mesh_from_field: Call
add_moving_field: Call
add_device_field: Call
add_value: Call
add_control: Call
set_attribute: Call
set_text: Call
name_components: Call
add_vector: Call
set_layout: Call
free_layout: Call
restore: Call
restore_from: Call
begin_step: Call
request_snapshot: Call
snapshot_due: Call
end_step: Call
stop_requested: Call
rewind_requested: Call
flush: Call
release: Call
iwait: Call
iwrite: Call
segment: Call
read_close: Call
read_set_language: Call
read_step: Call
read_steps: Call
read_names: Call
read_shape: Call
read_box: Call
read_blocks: Call
read_block: Call
read_ids: Call
read_axis: Call
read_value: Call
read_attribute: Call
read_text: Call
read_attribute_shape: Call
