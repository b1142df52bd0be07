# Programs that use tuned results.
#   cmake -S . -B build                         with warptune installed
#   cmake -S . -B build -DWARPTUNE_GIT=URL      to fetch and build it
cmake_minimum_required(VERSION 3.25)
project(warptune_examples LANGUAGES C CXX)

if(WARPTUNE_GIT)
  include(FetchContent)
  FetchContent_Declare(warptune GIT_REPOSITORY ${WARPTUNE_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(warptune)
else()
  find_package(warptune REQUIRED)
endif()

add_executable(look_up look_up.c)
target_link_libraries(look_up PRIVATE warptune::library)

add_executable(tune_in_place tune_in_place.cpp)
target_link_libraries(tune_in_place PRIVATE warptune::library)
target_compile_features(tune_in_place PRIVATE cxx_std_17)

set(RESULTS warptune.db CACHE STRING "A database, or a file of winners")
add_executable(built_in built_in.c)
warptune_add_kernel(built_in ../stencil/stencil.toml LANGUAGE opencl DB ${RESULTS} CASE real=float)
