add_library(sass_interpreter OBJECT
  access.cpp collective_ops.cpp control_ops.cpp device.cpp driver_api.cpp errors.cpp instruction.cpp
  integer_ops.cpp journal.cpp memory.cpp memory_ops.cpp model.cpp module.cpp real_ops.cpp
  runtime_api.cpp scheduler.cpp toolkit.cpp waiting.cpp)
target_include_directories(sass_interpreter PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(sass_interpreter SYSTEM PRIVATE ${cuda}/toolkit/include)
# The host must round wherever the GPU does, so nothing is contracted. The interpreter is never
# installed, so it may use all that this processor has.
target_compile_options(sass_interpreter PRIVATE
  -O2 -ftree-vectorize -march=native -ffp-contract=off -frounding-math -fno-math-errno
  -fno-semantic-interposition)
set_source_files_properties(toolkit.cpp PROPERTIES
  COMPILE_DEFINITIONS TOOLS_PATH="${cuda}/disassemblers:${cuda}/toolkit/bin")
set_target_properties(sass_interpreter PROPERTIES POSITION_INDEPENDENT_CODE ON)
