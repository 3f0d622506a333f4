# In parts, so that they run side by side.
file(GLOB rest RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS test_*.py)
foreach(part check learn place schedule)
  file(GLOB files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_${part}*.py)
  apio_add_pytest(cc-${part} ${files})
  list(REMOVE_ITEM rest ${files})
endforeach()
apio_add_pytest(cc ${rest})
