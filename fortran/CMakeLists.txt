# The module apio. apio.f90 tells how its parts fit.
find_package(MPI COMPONENTS Fortran)

include(binding/find.cmake)
apio_copy_fortran_binding(${CMAKE_CURRENT_BINARY_DIR}/binding)

add_library(apio-fortran-shim OBJECT
  shim/annotations.cpp shim/array.cpp shim/directives.cpp shim/fields.cpp shim/layouts.cpp
  shim/memory.cpp shim/meshes.cpp shim/outcome.cpp shim/readers.cpp shim/streams.cpp)
set_target_properties(apio-fortran-shim PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_include_directories(apio-fortran-shim SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/binding)
target_include_directories(apio-fortran-shim PRIVATE
  $<TARGET_PROPERTY:apio_windows,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(apio-fortran-shim PUBLIC apio PRIVATE fmt::fmt)
apio_warnings(apio-fortran-shim)

set(sources annotations.f90 apio.f90 base.f90 devices.f90 meshes.f90 moving.f90 readers.f90
  streams.f90)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
function(apio_instance template kind number)
  string(TOUPPER ${kind} KIND)
  configure_file(${template}.f90.in ${template}_${kind}.f90 @ONLY)
  set(sources ${sources} ${CMAKE_CURRENT_BINARY_DIR}/${template}_${kind}.f90 PARENT_SCOPE)
endfunction()
set(asynchronous "") # arrays.f90.in says why.
if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  set(asynchronous ", asynchronous")
endif()
foreach(template arrays copies)
  apio_instance(${template} f32 "real(c_float)")
  apio_instance(${template} f64 "real(c_double)")
  apio_instance(${template} u8 "integer(c_int8_t)")
endforeach()
foreach(bits 32 64)
  foreach(template arrays communicators copies indices read_indices)
    apio_instance(${template} i${bits} "integer(c_int${bits}_t)")
  endforeach()
  foreach(tag_bits 32 64)
    set(tag "integer(c_int${tag_bits}_t)")
    apio_instance(pairs i${bits}_i${tag_bits} "integer(c_int${bits}_t)")
  endforeach()
endforeach()

add_library(apio-fortran SHARED ${sources})
add_library(apio::fortran ALIAS apio-fortran)

# Not under include/: module files suit one compiler, and pkg-config would drop -I/usr/include.
set(modules ${CMAKE_INSTALL_LIBDIR}/apio/fortran)
set_target_properties(apio-fortran PROPERTIES EXPORT_NAME fortran
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON
  Fortran_MODULE_DIRECTORY ${PROJECT_BINARY_DIR}/${modules}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(apio-fortran
  INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/${modules}> $<INSTALL_INTERFACE:${modules}>)
target_link_libraries(apio-fortran PUBLIC apio PRIVATE apio-fortran-shim)
# This is for the solver. The module calls only MPI's C library, so any compiler can build it.
if(MPI_Fortran_FOUND)
  target_link_libraries(apio-fortran PUBLIC MPI::MPI_Fortran)
endif()
target_link_options(apio-fortran PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--as-needed)
if(CMAKE_Fortran_COMPILER_ID STREQUAL IntelLLVM)
  # Makes .true. 1 and not -1. A solver reads that rightly with this flag or without it.
  target_compile_options(apio-fortran PRIVATE "SHELL:-fpscomp logicals")
elseif(CMAKE_Fortran_COMPILER_ID STREQUAL LLVMFlang AND
       CMAKE_Fortran_COMPILER_VERSION VERSION_LESS 20)
  target_compile_options(apio-fortran PRIVATE "SHELL:-mmlir -allow-assumed-rank")
endif()

function(apio_fortran_warnings target)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:\
-std=f2018;-Wall;-Wextra;$<$<BOOL:${APIO_WERROR}>:-Werror>>")
endfunction()
apio_fortran_warnings(apio-fortran)

install(TARGETS apio-fortran EXPORT apio)
install(DIRECTORY ${PROJECT_BINARY_DIR}/${modules}/ DESTINATION ${modules})
configure_file(apio-fortran.pc.in apio-fortran.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/apio-fortran.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The example itself uses mpi_f08.
if(PROJECT_IS_TOP_LEVEL AND MPI_Fortran_HAVE_F08_MODULE)
  add_subdirectory(../examples/fortran examples)
endif()
