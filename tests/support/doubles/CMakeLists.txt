add_library(cuda_faults OBJECT faults.cpp)
target_link_libraries(cuda_faults PUBLIC warptune_core)
set_target_properties(cuda_faults PROPERTIES POSITION_INDEPENDENT_CODE ON)

# One library passes for four of NVIDIA's, so that a program that uses several sees one device.
add_library(cuda_stand_in MODULE activity.cpp driver.cpp nvml.cpp profiler.cpp)
target_link_libraries(cuda_stand_in PRIVATE sass_interpreter cuda_faults ${CMAKE_DL_LIBS})
target_link_options(cuda_stand_in PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,-z,nodelete,-Bsymbolic)
set_target_properties(cuda_stand_in PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${stand_in}/lib)
file(MAKE_DIRECTORY ${stand_in}/lib)
foreach(name libcuda.so.1 libcudart.so.13 libcupti.so.13 libnvidia-ml.so.1)
  file(CREATE_LINK libcuda_stand_in.so ${stand_in}/lib/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ${cuda}/toolkit ${stand_in}/toolkit SYMBOLIC)

# The same Toolkit, but with an NVRTC that can crash.
set(crashing ${stand_in}/crashing/lib)
add_library(crashing_nvrtc MODULE crashing_nvrtc.cpp)
target_include_directories(crashing_nvrtc SYSTEM PRIVATE ${cuda}/toolkit/include)
target_link_libraries(crashing_nvrtc PRIVATE cuda_faults ${CMAKE_DL_LIBS}
                      -Wl,--no-as-needed ${cuda}/toolkit/lib64/libnvrtc.so.13)
set_target_properties(crashing_nvrtc PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${crashing})
file(MAKE_DIRECTORY ${crashing})
file(CREATE_LINK libcrashing_nvrtc.so ${crashing}/libnvrtc.so.13 SYMBOLIC)
file(CREATE_LINK ../../lib/libcupti.so.13 ${crashing}/libcupti.so.13 SYMBOLIC)
file(CREATE_LINK ${cuda}/toolkit/lib64/libnvrtc-builtins.so.13.0
     ${crashing}/libnvrtc-builtins.so.13.0 SYMBOLIC)
