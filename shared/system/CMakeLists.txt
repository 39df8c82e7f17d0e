objcd_component(objcd_system NEEDS objcd_base)

set(tables ${CMAKE_CURRENT_SOURCE_DIR}/system_classes)
set_source_files_properties(system_classes.c PROPERTIES
    COMPILE_DEFINITIONS SYSTEM_CLASSES_DIR="${tables}" OBJECT_DEPENDS "${tables}/ios.tsv;${tables}/macos.tsv")
