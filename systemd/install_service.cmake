# Runs at install time, with the variables that CMakeLists.txt sets.
get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
cmake_path(ABSOLUTE_PATH bindir BASE_DIRECTORY "${prefix}")
cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY "${prefix}")
string(REPLACE "%" "%%" OBJCD_PROGRAM "${bindir}/objcd")

# A folder for each run, so that one by root leaves nothing in the way of the next.
string(RANDOM run)
configure_file("${source}/${scope}/objcd.service.in" "${scratch}/${run}/objcd.service" @ONLY)
file(INSTALL "${scratch}/${run}/objcd.service" DESTINATION "${folder}")
file(REMOVE_RECURSE "${scratch}/${run}")
