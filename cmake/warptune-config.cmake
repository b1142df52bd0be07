include(${CMAKE_CURRENT_LIST_DIR}/warptune-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/warptune-kernels.cmake)
