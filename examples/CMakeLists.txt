add_subdirectory(openfoam-like)

add_executable(apio-laser amr/laser.c)
add_executable(apio-fountain particles/fountain.c)
foreach(example apio-laser apio-fountain)
  target_link_libraries(${example} PRIVATE apio::apio m)
  apio_warnings(${example})
endforeach()
