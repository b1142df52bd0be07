find_package(GTest REQUIRED)
find_library(OCLGRIND_LIBRARY oclgrind-rt-icd PATHS /usr/lib/oclgrind REQUIRED)

# No CUDA test is optional, so the Toolkit that scripts/setup-wheels lays out here is not either.
set(cuda ${PROJECT_SOURCE_DIR}/.cache/cuda)
foreach(part toolkit/bin/nvcc disassemblers/nvdisasm include/nvml.h)
  if(NOT EXISTS ${cuda}/${part})
    message(FATAL_ERROR "The tests need ${cuda}/${part}. Run scripts/setup test to install it, "
                        "or configure with -DWARPTUNE_TESTS=OFF.")
  endif()
endforeach()
set(stand_in ${CMAKE_CURRENT_BINARY_DIR}/stand-in)
add_subdirectory(support/sass)
add_subdirectory(support/doubles)

file(GLOB test_sources CONFIGURE_DEPENDS */*_test.cpp)
add_executable(warptune-tests ${test_sources} support/harness.cpp support/random_program.cpp)
target_include_directories(warptune-tests SYSTEM PRIVATE ${cuda}/toolkit/include ${cuda}/include)
# Tests spend their time in the code that they test, so they are compiled for a quick build.
target_compile_options(warptune-tests PRIVATE -O0)
target_compile_definitions(warptune-tests PRIVATE
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" STAND_IN_FOLDER="${stand_in}"
  BUILD_FOLDER="${PROJECT_BINARY_DIR}" CUDA_FOLDER="${cuda}"
  OCLGRIND_LIBRARY="${OCLGRIND_LIBRARY}")
target_link_libraries(warptune-tests PRIVATE warptune_planted warptune_backends
                      warptune::library GTest::gmock GTest::gtest_main)
add_dependencies(warptune-tests warptune warptune_manuals warptune-selfcheck cuda_stand_in
                 crashing_nvrtc)
include(GoogleTest)
gtest_discover_tests(warptune-tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 900)

add_executable(warptune-bench-generate bench/generate_bench.cpp)
target_link_libraries(warptune-bench-generate PRIVATE warptune_kernels benchmark::benchmark)

add_executable(warptune-bench-search bench/search_bench.cpp)
target_link_libraries(warptune-bench-search PRIVATE warptune_search warptune_db)

add_executable(warptune-bench-lookup bench/lookup_bench.cpp)
target_link_libraries(warptune-bench-lookup PRIVATE warptune_core warptune::library benchmark::benchmark)

add_executable(warptune-bench-compare bench/compare_bench.cpp)
target_link_libraries(warptune-bench-compare PRIVATE warptune_reports)

# It reads its options with the command line's own code.
add_executable(warptune-bench-counts bench/counts/cub.cpp bench/counts/main.cpp bench/counts/once.cpp
               ../tuner/cli/arguments.cpp ../tuner/cli/common.cpp)
target_compile_definitions(warptune-bench-counts PRIVATE
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" BUILD_FOLDER="${PROJECT_BINARY_DIR}")
target_link_libraries(warptune-bench-counts PRIVATE warptune_tuner warptune_backends
                      Boost::program_options)
add_dependencies(warptune-bench-counts warptune cuda_stand_in)
add_dependencies(warptune-tests warptune-bench-counts)
