add_library(warptune_channel STATIC device/channel.cpp device/sampler.cpp)
target_link_libraries(warptune_channel PUBLIC warptune_core)

add_library(warptune_activity STATIC worker/cuda/activity.cpp worker/cuda/library.cpp)
target_link_libraries(warptune_activity PUBLIC warptune_core ${CMAKE_DL_LIBS})
set_target_properties(warptune_activity PROPERTIES POSITION_INDEPENDENT_CODE ON)

# Loaded into users' programs, so it exports nothing but its entry.
add_library(warptune-inject MODULE worker/cuda/injection.cpp)
target_link_libraries(warptune-inject PRIVATE warptune_activity)
target_link_options(warptune-inject PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(warptune-inject PROPERTIES CXX_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The worker links none of the generators: drivers bring their own LLVM, and with it their own isl.
add_library(warptune_backends STATIC
  worker/backend.cpp worker/commands.cpp worker/executor.cpp worker/guarded_buffer.cpp
  worker/health.cpp worker/pinned_threads.cpp
  worker/inspector.cpp worker/opencl.cpp worker/residency.cpp worker/vulkan.cpp
  worker/cuda/backend.cpp worker/cuda/compiler.cpp worker/cuda/driver.cpp worker/cuda/monitor.cpp
  worker/cuda/nvcc.cpp worker/cuda/nvrtc.cpp worker/cuda/profiler.cpp worker/cuda/gate.cpp worker/cuda/timer.cpp)
target_link_libraries(warptune_backends PUBLIC warptune_activity warptune_channel
                      PRIVATE OpenCL::OpenCL Vulkan::Vulkan warptune_spirv)

add_executable(warptune-worker worker/main.cpp)
target_link_libraries(warptune-worker PRIVATE warptune_backends)
add_dependencies(warptune-worker warptune-inject)

add_library(warptune_search STATIC
  search/features.cpp search/gaussian_process.cpp search/genetic.cpp search/history.cpp
  search/kernel_searches.cpp search/local.cpp search/model_search.cpp search/pareto.cpp
  search/strategy.cpp)
target_link_libraries(warptune_search PUBLIC warptune_core PRIVATE Eigen3::Eigen)
target_compile_definitions(warptune_search PRIVATE EIGEN_NO_DEBUG)

add_library(warptune_tuner STATIC
  bench/google.cpp bench/session.cpp bench/specimen.cpp bench/suite.cpp
  campaign/campaign.cpp campaign/file.cpp campaign/sbatch_options.cpp campaign/scheduler.cpp
  campaign/slurm.cpp
  device/architectures.cpp device/card_lock.cpp device/device.cpp device/discovery.cpp
  device/worker_process.cpp
  run/check.cpp run/compile_only.cpp run/device_evaluator.cpp run/final.cpp run/lanes.cpp
  run/launch_limits.cpp run/origin.cpp run/precedents.cpp
  run/progress.cpp run/replay.cpp run/sentinel.cpp run/setup.cpp
  run/signatures.cpp run/subject.cpp run/summary.cpp
  run/tune.cpp run/tuning.cpp run/variants.cpp)
target_link_libraries(warptune_tuner PUBLIC
  warptune_search warptune_channel warptune_kernels warptune_reports PRIVATE benchmark::benchmark)

add_executable(warptune
  cli/arguments.cpp cli/campaign_commands.cpp cli/check_report.cpp cli/common.cpp
  cli/inspect_commands.cpp cli/main.cpp cli/best_command.cpp
  cli/browse_commands.cpp cli/lookup.cpp cli/manual.cpp cli/transfer_commands.cpp
  cli/bench_commands.cpp cli/compare_commands.cpp cli/winners_to_emit.cpp
  cli/run_commands.cpp cli/source_commands.cpp)
target_link_libraries(warptune PRIVATE warptune_tuner Boost::program_options)
add_dependencies(warptune warptune-worker)
add_executable(warptune::tool ALIAS warptune)

add_library(warptune_planted STATIC selfcheck/planted.cpp)
target_link_libraries(warptune_planted PUBLIC warptune_tuner)
add_executable(warptune-selfcheck selfcheck/main.cpp selfcheck/timer_check.cpp)
target_link_libraries(warptune-selfcheck PRIVATE warptune_planted)
