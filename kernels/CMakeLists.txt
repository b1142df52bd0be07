add_library(warptune_kernels STATIC
  workload.cpp sort/sort_data.cpp sort/sort_workload.cpp
  nest/builtins.cpp nest/cache.cpp nest/capture.cpp nest/host_program.cpp nest/loading.cpp
  nest/nest_workload.cpp nest/reference.cpp nest/reference_program.cpp nest/seeded.cpp
  nest/sizes.cpp)
target_link_libraries(warptune_kernels PUBLIC warptune_codegen)

# The built-in loop nests are parsed here, so that tuning them needs no clang.
file(GLOB builtin_sources CONFIGURE_DEPENDS builtin/*.c)
foreach(source IN LISTS builtin_sources)
  cmake_path(GET source STEM name)
  set(scop ${CMAKE_CURRENT_BINARY_DIR}/${name}.scop)
  add_custom_command(OUTPUT ${scop} COMMAND warptune-scop ${source} > ${scop}
                     DEPENDS warptune-scop ${source} VERBATIM)
  list(APPEND builtin_scops ${scop})
endforeach()
warptune_embed(warptune_kernels embedded_builtin ${builtin_scops})
