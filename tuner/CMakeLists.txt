add_library(warptune_channel STATIC device/channel.cpp)
target_link_libraries(warptune_channel PUBLIC warptune_core)

# The worker links none of the generators: drivers bring their own LLVM, and with it their own isl.
add_library(warptune_backends STATIC
  worker/backend.cpp worker/executor.cpp worker/guarded_buffer.cpp worker/opencl.cpp
  worker/cuda/backend.cpp worker/cuda/driver.cpp worker/cuda/library.cpp worker/cuda/nvrtc.cpp
  worker/cuda/timers.cpp worker/vulkan.cpp)
target_link_libraries(warptune_backends PUBLIC warptune_core 
                      PRIVATE OpenCL::OpenCL Vulkan::Vulkan warptune_spirv ${CMAKE_DL_LIBS})
add_executable(warptune-worker worker/main.cpp)
target_link_libraries(warptune-worker PRIVATE warptune_backends warptune_channel)

add_library(warptune_tuner STATIC
  device/device.cpp device/discovery.cpp device/worker_process.cpp
  run/evaluator.cpp run/final.cpp run/progress.cpp run/tune.cpp
  search/strategy.cpp)
target_link_libraries(warptune_tuner PUBLIC warptune_channel warptune_kernels warptune_reports)

add_executable(warptune
  cli/arguments.cpp cli/common.cpp cli/inspect_commands.cpp cli/main.cpp cli/result_commands.cpp
  cli/run_commands.cpp cli/source_commands.cpp)
target_link_libraries(warptune PRIVATE warptune_tuner Boost::program_options)
add_dependencies(warptune warptune-worker)

add_library(warptune_planted STATIC selfcheck/planted.cpp)
target_link_libraries(warptune_planted PUBLIC warptune_tuner)
add_executable(warptune-selfcheck selfcheck/main.cpp)
target_link_libraries(warptune-selfcheck PRIVATE warptune_planted)
