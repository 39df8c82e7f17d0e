# Only tests/bench/run builds this, so the product needs none of the peers.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(objcd-bench ${sources})
target_link_libraries(objcd-bench PRIVATE objcd_library objcd_proto Threads::Threads lmdb objc)
set_target_properties(objcd-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests/bin)

# libobjc's headers are among GCC's own, which clang must not see.
execute_process(COMMAND gcc -print-file-name=include OUTPUT_VARIABLE gcc_headers OUTPUT_STRIP_TRAILING_WHITESPACE)
file(CREATE_LINK ${gcc_headers}/objc ${CMAKE_CURRENT_BINARY_DIR}/objc SYMBOLIC)
target_include_directories(objcd-bench SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
