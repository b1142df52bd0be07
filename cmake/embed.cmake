# warptune_embed(TARGET FUNCTION FILE...) compiles text files into TARGET, behind
#   std::string_view warptune::FUNCTION(std::string_view file_name);
# The generated source is written by this same file, run as a script.
if(CMAKE_SCRIPT_MODE_FILE)
  set(code "#include <stdexcept>\n#include <string_view>\nnamespace warptune {\n")
  string(APPEND code "std::string_view ${FUNCTION}(std::string_view name) {\n")
  foreach(path IN LISTS FILES)
    cmake_path(GET path FILENAME name)
    file(READ ${path} text)
    string(APPEND code "  if (name == \"${name}\") return R\"embedded(${text})embedded\";\n")
  endforeach()
  string(APPEND code "  throw std::logic_error(\"no such embedded file\");\n}\n}\n")
  file(WRITE ${OUTPUT} "${code}")
  return()
endif()

function(warptune_embed target function)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} "-DFILES=${ARGN}" -DOUTPUT=${output}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${ARGN} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()
