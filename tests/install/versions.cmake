# Which requests of find_package the version file in TREE accepts.
cmake_minimum_required(VERSION 3.19)

# The tree is asked through its version file alone, as a script cannot define targets.
set(probe "${CMAKE_CURRENT_BINARY_DIR}/version-probe")
file(COPY "${TREE}/lib/cmake/gridlens/gridlensConfigVersion.cmake" DESTINATION "${probe}")
file(WRITE "${probe}/gridlensConfig.cmake" "")

function(expect wanted request)
  unset(gridlens_DIR CACHE)
  find_package(gridlens ${request} QUIET CONFIG PATHS "${probe}" NO_DEFAULT_PATH)
  if(NOT gridlens_FOUND EQUAL wanted)
    message(FATAL_ERROR "find_package(gridlens ${request}) gave ${gridlens_FOUND}")
  endif()
endfunction()

find_package(gridlens REQUIRED CONFIG PATHS "${probe}" NO_DEFAULT_PATH)
set(version "${gridlens_VERSION}")
expect(1 1.0)
expect(0 1.999)
expect(0 2.0)
expect(1 0.9...<2)
expect(1 0.9...${version})
expect(0 0.9...<${version})
expect(0 1.999...3)

set(CMAKE_SIZEOF_VOID_P 2)
expect(0 1.0)
