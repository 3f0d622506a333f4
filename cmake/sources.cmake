# The pinned sources of the small libraries, and their download. libraries.cmake builds them.
#
# As a script it saves them all, for a machine that has no internet:
#   cmake [-DAPIO_DOWNLOADS=DIR] -P cmake/sources.cmake
cmake_policy(VERSION 3.22)

cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH checkout)
set(APIO_DOWNLOADS ${checkout}/downloads CACHE PATH "A folder with the small libraries' archives")

# An archive is saved under the name of the one folder that it holds.
macro(_apio_pin name repository tag folder sha256)
  list(APPEND apio_pinned ${name})
  set(apio_${name}_url https://github.com/${repository}/archive/refs/tags/${tag}.tar.gz)
  set(apio_${name}_folder ${folder})
  set(apio_${name}_sha256 ${sha256})
endmacro()
set(apio_pinned "")
_apio_pin(cereal USCiLab/cereal v1.3.2 cereal-1.3.2
          16a7ad9b31ba5880dac55d62b5d6f243c3ebc8d46a3514149e56b5e7ea81f85f)
_apio_pin(CLI11 CLIUtils/CLI11 v2.7.2 CLI11-2.7.2
          46eef3101da70852ec7af026e09d485ccee81813331c8c6052d39344443b83da)
_apio_pin(fmt fmtlib/fmt 12.2.0 fmt-12.2.0
          8b852bb5aa6e7d8564f9e81394055395dd1d1936d38dfd3a17792a02bebd7af0)
_apio_pin(inih benhoyt/inih r62 inih-r62
          9c15fa751bb8093d042dae1b9f125eb45198c32c6704cd5481ccde460d4f8151)
_apio_pin(ISAL intel/isa-l v2.32.1 isa-l-2.32.1
          d9f7179ab0e14a3db9b610fac22793854a1435e8423ec9ce07f4cbedc5f92f5e)
_apio_pin(nlohmann_json nlohmann/json v3.11.3 json-3.11.3
          0d8ef5af7f9794e3263480193c491549b2ba6cc74bb018906202ada498a79406)
_apio_pin(xxHash Cyan4973/xxHash v0.8.3 xxHash-0.8.3
          aae608dfe8213dfd05d909a57718ef82f30722c392344583d3f39050c7f29a80)

function(_apio_check_archive name archive advice)
  file(SHA256 "${archive}" sha256)
  if(NOT sha256 STREQUAL apio_${name}_sha256)
    message(FATAL_ERROR "This is not the pinned source of ${name}. ${advice}
  File:     ${archive}
  SHA-256:  ${sha256}
  Expected: ${apio_${name}_sha256}")
  endif()
endfunction()

# Sets `result` to the library's archive, which has the pinned hash. That is the one in
# APIO_DOWNLOADS if there is one, and else it is downloaded into `directory`.
function(_apio_get_archive name directory result)
  set(file ${apio_${name}_folder}.tar.gz)
  foreach(archive IN ITEMS "${APIO_DOWNLOADS}/${file}" "${directory}/${file}")
    if(EXISTS "${archive}")
      _apio_check_archive(${name} "${archive}" "Delete it, and download it again.")
      set(${result} "${archive}" PARENT_SCOPE)
      return()
    endif()
  endforeach()

  set(archive "${directory}/${file}")
  message(STATUS "Downloading ${apio_${name}_url}")
  # A firewall may drop the connection silently.
  file(DOWNLOAD ${apio_${name}_url} "${archive}.part" STATUS status TLS_VERIFY ON
       INACTIVITY_TIMEOUT 30)
  list(POP_FRONT status code)
  if(NOT code EQUAL 0)
    file(REMOVE "${archive}.part")
    message(FATAL_ERROR "Could not download ${name}: ${status}.
  If this machine has no internet, run ./dev download on one that has, and copy its folder here.
  Wanted: ${APIO_DOWNLOADS}/${file}
  From:   ${apio_${name}_url}")
  endif()
  _apio_check_archive(${name} "${archive}.part" "A proxy may have answered in the server's place.")
  file(RENAME "${archive}.part" "${archive}")
  set(${result} "${archive}" PARENT_SCOPE)
endfunction()

if(CMAKE_SCRIPT_MODE_FILE STREQUAL CMAKE_CURRENT_LIST_FILE)
  foreach(name IN LISTS apio_pinned)
    _apio_get_archive(${name} "${APIO_DOWNLOADS}" archive)
  endforeach()
  message(STATUS "The sources of all the small libraries are in ${APIO_DOWNLOADS}")
endif()
