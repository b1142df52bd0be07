# warptune_add_kernel(<target> <what> [LANGUAGE cuda|opencl|glsl|c] [DB <file>] [GPU <model>]
#                     [SIZE n=1024...] [CASE type=half...] [NAME <name>] [OPTIONS <option>...])
#
# Generates the tuned form of <what>, which is any target of `warptune emit`, and adds its files and
# their folder to <target>. A kernel of your own also gets NAME_config.h, with its macros and launches.
# Each build asks again, and a file is written only if it has changed. With no current winner the
# build goes on with the previous one or the default, and says so.
function(warptune_add_kernel target what)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "LANGUAGE;DB;GPU;NAME" "SIZE;CASE;OPTIONS")
  if(given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "warptune_add_kernel: unknown arguments: ${given_UNPARSED_ARGUMENTS}")
  endif()
  cmake_path(GET what STEM stem)
  if(NOT given_NAME)
    string(MAKE_C_IDENTIFIER "${stem}" given_NAME)
  endif()
  if(NOT given_DB)
    set(given_DB warptune.db)
  endif()
  if(NOT given_LANGUAGE)
    set(given_LANGUAGE cuda)
  endif()
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/warptune/${target}_${given_NAME})
  set(options --target ${given_LANGUAGE} --name ${given_NAME} --db ${given_DB} ${given_OPTIONS})
  list(TRANSFORM given_SIZE PREPEND --size=)
  list(TRANSFORM given_CASE PREPEND --case=)
  list(APPEND options ${given_SIZE} ${given_CASE})
  if(given_GPU)
    list(APPEND options --gpu ${given_GPU})
  endif()
  if(given_LANGUAGE STREQUAL cuda AND CMAKE_CUDA_COMPILER_VERSION)
    list(APPEND options --built-with "nvcc ${CMAKE_CUDA_COMPILER_VERSION}")
  endif()

  # The tool may not be built yet, so it cannot be asked which files it will write. They are brought
  # in by two of fixed names, one for each compiler.
  set(sources ${folder}/${given_NAME}_sources.c)
  if(given_LANGUAGE STREQUAL cuda)
    list(APPEND sources ${folder}/${given_NAME}_sources.cu)
  endif()
  add_custom_target(${target}_${given_NAME}_tuned
    COMMAND warptune::tool emit ${what} --for-build -o ${folder} ${options}
    BYPRODUCTS ${sources} ${folder}/${given_NAME}.stamp
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    VERBATIM)
  add_dependencies(${target} ${target}_${given_NAME}_tuned)
  target_sources(${target} PRIVATE ${sources} ${folder}/${given_NAME}.stamp)
  target_include_directories(${target} PRIVATE ${folder})
  get_target_property(own_sources ${target} SOURCES)
  list(FILTER own_sources EXCLUDE REGEX "\\.stamp$|\\$<")
  set_property(SOURCE ${own_sources} TARGET_DIRECTORY ${target} APPEND
               PROPERTY OBJECT_DEPENDS ${folder}/${given_NAME}.stamp)
endfunction()
