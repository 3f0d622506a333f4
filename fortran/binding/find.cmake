# Copies the Fortran compiler's ISO_Fortran_binding.h into `directory`, since the headers beside it
# would not suit another C++ compiler. Each Fortran compiler lays out its array descriptors in its
# own way, and may have gfortran's header on its paths too. So a header is taken only if it reads
# one of this compiler's descriptors rightly.
function(apio_copy_fortran_binding directory)
  set(APIO_FORTRAN_BINDING "" CACHE FILEPATH "The Fortran compiler's ISO_Fortran_binding.h")
  get_filename_component(compiler ${CMAKE_Fortran_COMPILER} REALPATH)
  get_filename_component(bin ${compiler} DIRECTORY)
  set(headers ${APIO_FORTRAN_BINDING})
  foreach(place IN LISTS CMAKE_Fortran_IMPLICIT_INCLUDE_DIRECTORIES
                         CMAKE_Fortran_IMPLICIT_LINK_DIRECTORIES ITEMS ${bin})
    foreach(suffix . include ../include/flang ../opt/compiler/include ../include)
      if(NOT APIO_FORTRAN_BINDING AND EXISTS ${place}/${suffix}/ISO_Fortran_binding.h)
        list(APPEND headers ${place}/${suffix}/ISO_Fortran_binding.h)
      endif()
    endforeach()
  endforeach()

  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  set(outcome "None was found.")
  foreach(header IN LISTS headers)
    configure_file(${header} ${directory}/ISO_Fortran_binding.h COPYONLY)
    if(CMAKE_CROSSCOMPILING OR header STREQUAL APIO_FORTRAN_BINDING_PROVEN)
      return()
    endif()
    try_compile(APIO_FORTRAN_PROBE_BUILDS ${directory} SOURCES ${here}/probe.f90 ${here}/probe.c
      CMAKE_FLAGS -DINCLUDE_DIRECTORIES=${directory} COPY_FILE ${directory}/probe
      OUTPUT_VARIABLE outcome)
    if(APIO_FORTRAN_PROBE_BUILDS)
      execute_process(COMMAND ${directory}/probe RESULT_VARIABLE status ERROR_VARIABLE said)
      if(status EQUAL 0)
        set(APIO_FORTRAN_BINDING_PROVEN ${header} CACHE INTERNAL "")
        return()
      endif()
      set(outcome "With ${header}, a test program ended with status ${status}: ${said}")
    endif()
  endforeach()
  message(FATAL_ERROR "Set APIO_FORTRAN_BINDING to the ISO_Fortran_binding.h that belongs to "
                      "${CMAKE_Fortran_COMPILER}. ${outcome}")
endfunction()
