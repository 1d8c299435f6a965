# find_package(gridlens) gives two targets: gridlens::gridlens (shared) and gridlens::static.

if(TARGET gridlens::gridlens)
  return()
endif()

# This file may have been reached through a symbolic link, and the tree lies around the real one.
get_filename_component(_gridlens_prefix "${CMAKE_CURRENT_LIST_FILE}" REALPATH)
get_filename_component(_gridlens_prefix "${_gridlens_prefix}/../../../.." ABSOLUTE)

add_library(gridlens::gridlens SHARED IMPORTED)
set_target_properties(gridlens::gridlens PROPERTIES
  IMPORTED_LOCATION "${_gridlens_prefix}/lib/libgridlens.so.1"
  IMPORTED_SONAME "libgridlens.so.1"
  INTERFACE_INCLUDE_DIRECTORIES "${_gridlens_prefix}/include")

add_library(gridlens::static STATIC IMPORTED)
set_target_properties(gridlens::static PROPERTIES
  IMPORTED_LOCATION "${_gridlens_prefix}/lib/libgridlens.a"
  INTERFACE_INCLUDE_DIRECTORIES "${_gridlens_prefix}/include"
  INTERFACE_LINK_LIBRARIES "pthread;${CMAKE_DL_LIBS};m")

unset(_gridlens_prefix)
