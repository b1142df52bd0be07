find_package(GTest REQUIRED)
set(Boost_USE_STATIC_LIBS OFF)
find_package(Boost 1.74 REQUIRED COMPONENTS context)
find_library(OCLGRIND_LIBRARY oclgrind-rt-icd PATHS /usr/lib/oclgrind REQUIRED)
find_path(CUDA_INCLUDE_DIR nvrtc.h HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
find_path(CUPTI_INCLUDE_DIR cupti.h HINTS ENV CUDA_HOME /usr/local/cuda
          PATH_SUFFIXES include extras/CUPTI/include)

# The SIMT harness, and one library that passes for four of NVIDIA's.
set(doubles ${CMAKE_CURRENT_BINARY_DIR}/doubles)
add_library(warptune_simt SHARED support/simt/runtime.cpp)
target_include_directories(warptune_simt PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(warptune_simt PRIVATE Boost::context)

add_library(warptune_simt_compile STATIC support/simt/compile.cpp)
target_link_libraries(warptune_simt_compile PUBLIC warptune_core)
target_compile_definitions(warptune_simt_compile PRIVATE
  SIMT_COMPILER="${CMAKE_CXX_COMPILER}"
  SIMT_HEADER="${CMAKE_CURRENT_SOURCE_DIR}/support/simt/device.hpp"
  SIMT_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
set_target_properties(warptune_simt_compile PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_library(cuda_double MODULE support/cuda_double.cpp support/nvml_double.cpp
            support/nvrtc_double.cpp support/profiler_double.cpp)
target_link_libraries(cuda_double PRIVATE warptune_simt warptune_simt_compile ${CMAKE_DL_LIBS})
set_target_properties(cuda_double PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${doubles}/lib)
file(MAKE_DIRECTORY ${doubles}/lib)
foreach(name libcuda.so.1 libnvrtc.so.13 libcupti.so.13 libnvidia-ml.so.1)
  file(CREATE_LINK libcuda_double.so ${doubles}/lib/${name} SYMBOLIC)
endforeach()

file(GLOB test_sources CONFIGURE_DEPENDS */*_test.cpp)
if(NOT CUDA_INCLUDE_DIR OR NOT CUPTI_INCLUDE_DIR)
  list(FILTER test_sources EXCLUDE REGEX _abi_test)
endif()
add_executable(warptune-tests ${test_sources} support/harness.cpp support/random_program.cpp)
if(CUDA_INCLUDE_DIR AND CUPTI_INCLUDE_DIR)
  target_include_directories(warptune-tests SYSTEM PRIVATE ${CUDA_INCLUDE_DIR} ${CUPTI_INCLUDE_DIR})
endif()
# Tests spend their time in the code that they test, so they are compiled for a quick build.
target_compile_options(warptune-tests PRIVATE -O0)
target_compile_definitions(warptune-tests PRIVATE
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" DOUBLES_FOLDER="${doubles}"
  BUILD_FOLDER="${PROJECT_BINARY_DIR}"
  OCLGRIND_LIBRARY="${OCLGRIND_LIBRARY}")
target_link_libraries(warptune-tests PRIVATE warptune_planted warptune_backends
                      warptune_simt_compile warptune::library GTest::gmock GTest::gtest_main)
add_dependencies(warptune-tests warptune warptune_manuals warptune-selfcheck cuda_double)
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
