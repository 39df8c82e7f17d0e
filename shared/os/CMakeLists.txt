set(other_back_ends linux.c posix.c)
list(REMOVE_ITEM other_back_ends ${OBJCD_OS}.c)
objcd_component(objcd_os NEEDS ${CMAKE_DL_LIBS} EXCEPT ${other_back_ends})
