# The module apio. apio.f90 tells how its parts fit.
find_package(MPI REQUIRED COMPONENTS Fortran)
find_package(fmt REQUIRED)
if(NOT MPI_Fortran_HAVE_F08_MODULE)
  message(FATAL_ERROR "${MPI_Fortran_COMPILER} has no module mpi_f08 that "
                      "${CMAKE_Fortran_COMPILER} can read; set FC to the compiler that it wraps")
endif()

# This header belongs to the Fortran compiler. It is copied, since those beside it would not suit
# another C++ compiler.
set(hints ${CMAKE_Fortran_IMPLICIT_LINK_DIRECTORIES} ${CMAKE_Fortran_IMPLICIT_INCLUDE_DIRECTORIES})
find_file(APIO_FORTRAN_BINDING ISO_Fortran_binding.h HINTS ${hints} PATH_SUFFIXES include REQUIRED)
configure_file(${APIO_FORTRAN_BINDING} binding/ISO_Fortran_binding.h COPYONLY)

set(instances)
function(apio_instance template kind number)
  string(TOUPPER ${kind} KIND)
  configure_file(${template}.f90.in ${template}_${kind}.f90 @ONLY)
  set(instances ${instances} ${CMAKE_CURRENT_BINARY_DIR}/${template}_${kind}.f90 PARENT_SCOPE)
endfunction()
foreach(template arrays copies)
  apio_instance(${template} f32 "real(c_float)")
  apio_instance(${template} f64 "real(c_double)")
  apio_instance(${template} u8 "integer(c_int8_t)")
endforeach()
foreach(template arrays copies indices blocks)
  apio_instance(${template} i32 "integer(c_int32_t)")
  apio_instance(${template} i64 "integer(c_int64_t)")
endforeach()

add_library(apio-fortran SHARED
  annotations.f90 apio.f90 base.f90 devices.f90 meshes.f90 moving.f90 readers.f90 streams.f90
  ${instances} shim/annotations.cpp shim/array.cpp shim/directives.cpp shim/fields.cpp
  shim/layouts.cpp shim/memory.cpp shim/meshes.cpp shim/outcome.cpp shim/readers.cpp
  shim/streams.cpp)
add_library(apio::fortran ALIAS apio-fortran)

# Not under include/: module files suit one compiler, and pkg-config would drop -I/usr/include.
set(modules ${CMAKE_INSTALL_LIBDIR}/apio/fortran)
set_target_properties(apio-fortran PROPERTIES EXPORT_NAME fortran
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} CXX_VISIBILITY_PRESET hidden
  INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON
  Fortran_MODULE_DIRECTORY ${PROJECT_BINARY_DIR}/${modules}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(apio-fortran PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/binding
  $<TARGET_PROPERTY:apio_windows,INTERFACE_INCLUDE_DIRECTORIES>
  INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/${modules}> $<INSTALL_INTERFACE:${modules}>)
target_link_libraries(apio-fortran PUBLIC apio MPI::MPI_Fortran PRIVATE fmt::fmt)
target_link_options(apio-fortran PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--as-needed)

function(apio_fortran_warnings target)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:\
-std=f2018;-Wall;-Wextra;$<$<BOOL:${APIO_WERROR}>:-Werror>>")
endfunction()
apio_warnings(apio-fortran)
apio_fortran_warnings(apio-fortran)

install(TARGETS apio-fortran EXPORT apio)
install(DIRECTORY ${PROJECT_BINARY_DIR}/${modules}/ DESTINATION ${modules})
configure_file(apio-fortran.pc.in apio-fortran.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/apio-fortran.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(../examples/fortran examples)
endif()
