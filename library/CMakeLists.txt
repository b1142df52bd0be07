add_library(warptune_library SHARED errors.cpp lookup.cpp tune.cpp)
add_library(warptune::library ALIAS warptune_library)
target_include_directories(warptune_library PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(warptune_library PRIVATE warptune_db ${CMAKE_DL_LIBS})
# It exports its C functions alone, and depends only on the libraries that it calls.
target_link_options(warptune_library PRIVATE LINKER:--as-needed
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(warptune_library PROPERTIES
  OUTPUT_NAME warptune EXPORT_NAME library SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
