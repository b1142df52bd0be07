set(polyhedral addressing affine analyse arrays buffers delinearise dependences index_width inspection isl
               isl_code localise mapping names normalise polynomial promotion schedule statements
               drop_in explain generate kernel_printer operands ppcg_sizes statement_printer tuning
               candidates cost distribution expansion kernel_writer reductions splitting spreading staging team_printer
               cooperation negations overlap overlap_printer peeling)
list(TRANSFORM polyhedral REPLACE ".+" "polyhedral/\\0.cpp")
add_library(warptune_codegen STATIC
  c_expr.cpp dialect.cpp glsl_dialect.cpp module.cpp writer.cpp
  host/launcher.cpp
  ${polyhedral}
  sortnet/declarations.cpp sortnet/defaults.cpp sortnet/interface.cpp sortnet/listing.cpp sortnet/tile_steps.cpp
  sortnet/kernels.cpp sortnet/network.cpp sortnet/printer.cpp sortnet/shape.cpp sortnet/sort.cpp)
target_link_libraries(warptune_codegen PUBLIC warptune_core PRIVATE PkgConfig::isl warptune_spirv)
file(GLOB runtime_files CONFIGURE_DEPENDS runtime/*.inc)
warptune_embed(warptune_codegen embedded_runtime ${runtime_files})

# What the front end shares with the generator.
add_library(warptune_scop STATIC polyhedral/scop.cpp polyhedral/tree.cpp)
target_link_libraries(warptune_scop PUBLIC warptune_core)
target_link_libraries(warptune_codegen PUBLIC warptune_scop)

set(frontend agreement callers cursor directives liveness lower_calls lower_expressions lower_places lower_region
             lower_statements main openmp regions scopes sources types unit)
list(TRANSFORM frontend REPLACE ".+" "polyhedral/frontend/\\0.cpp")
add_executable(warptune-scop ${frontend})
target_include_directories(warptune-scop SYSTEM PRIVATE ${LIBCLANG_INCLUDE_DIR})
target_compile_definitions(warptune-scop PRIVATE WARPTUNE_CLANG_RESOURCES="${LIBCLANG_RESOURCE_DIR}")
target_link_libraries(warptune-scop PRIVATE warptune_scop ${LIBCLANG_LIBRARY})

# Apart, since the worker needs it too.
add_library(warptune_spirv STATIC spirv.cpp)
target_link_libraries(warptune_spirv PUBLIC warptune_core
                      PRIVATE glslang::glslang glslang::SPIRV glslang::glslang-default-resource-limits)
