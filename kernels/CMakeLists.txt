add_library(warptune_kernels STATIC
  host_program.cpp output_folder.cpp workload.cpp sort/length_ranges.cpp sort/sort_data.cpp sort/sort_workload.cpp
  nest/builtins.cpp nest/cache.cpp nest/capture.cpp nest/loading.cpp
  nest/nest_workload.cpp nest/reference.cpp nest/reference_program.cpp nest/seeded.cpp
  nest/shielded_run.cpp nest/sizes.cpp
  user/answers.cpp user/c_reference.cpp user/code.cpp user/contents.cpp user/draft.cpp
  user/element.cpp user/emit.cpp user/npy.cpp user/operands.cpp user/recipe.cpp
  user/scope.cpp user/signature.cpp
  user/source.cpp user/t1_spec.cpp user/toml_spec.cpp user/user_workload.cpp)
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
