cmake_minimum_required(VERSION 3.25)
project(warptune VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "Autotuning and benchmarking of GPU kernels")

option(WARPTUNE_TOOL "Build the tuner, and not only the look-up library" ON)
option(WARPTUNE_TESTS "Build the tests and benchmarks, as the presets do" OFF)
option(WARPTUNE_WERROR "Treat warnings as errors, as the presets do" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The executables find each other in one folder.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# Designated initialisers leave members at their defaults on purpose.
add_compile_options(-Wall -Wextra $<$<BOOL:${WARPTUNE_WERROR}>:-Werror>
                    -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 reports an overlap inside std::string that is not there.
  add_compile_options(-Wno-restrict)
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/embed.cmake)
include(cmake/warptune-kernels.cmake)

add_subdirectory(core)
add_subdirectory(db)
add_subdirectory(library)
if(WARPTUNE_TOOL)
  add_subdirectory(codegen)
  add_subdirectory(kernels)
  add_subdirectory(reports)
  add_subdirectory(tuner)
endif()
include(cmake/install.cmake)
if(WARPTUNE_TOOL AND WARPTUNE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
