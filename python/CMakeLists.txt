# The package's two extension modules. pip installs the component `python`; see pyproject.toml.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# _format links no MPI, so reading works where MPI cannot start.
nanobind_add_module(_format NB_SUPPRESS_WARNINGS NOMINSIZE
  native/format_module.cpp native/description.cpp native/samples.cpp native/survey.cpp)
target_link_libraries(_format PRIVATE apio_series)
nanobind_add_module(_capi NB_SUPPRESS_WARNINGS native/capi_module.cpp)
target_link_libraries(_capi PRIVATE apio)

foreach(module IN ITEMS _format _capi)
  apio_warnings(${module})
  target_link_options(${module} PRIVATE LINKER:--as-needed)
  set_target_properties(${module} PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
endforeach()

if(SKBUILD)
  # A wheel cannot hold the links of a versioned library. With a name of its own, this copy is also
  # never mistaken for another libapio on LD_LIBRARY_PATH.
  set_property(TARGET apio PROPERTY VERSION)
  set_property(TARGET apio PROPERTY SOVERSION)
  set_property(TARGET apio PROPERTY OUTPUT_NAME apio-python)
  install(TARGETS _format _capi apio LIBRARY DESTINATION apio COMPONENT python)
  install(TARGETS apio-tool RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()
