/* The table of traces, under the names that Apple's runtime gives them. */
#include "traces.h"

const TraceInfo TRACES[TRACE_COUNT] = {
    [TRACE_IMAGES] = {"OBJC_PRINT_IMAGES", "IMAGES", "trace each image as it is read"},
    [TRACE_CLASS_SETUP] = {"OBJC_PRINT_CLASS_SETUP", "CLASS", "trace how classes and categories are set up"},
    [TRACE_LOAD_METHODS] = {"OBJC_PRINT_LOAD_METHODS", "LOAD", "trace each +load in call order"},
    [TRACE_REPLACED_METHODS] = {"OBJC_PRINT_REPLACED_METHODS", "REPLACED", "trace the methods that categories hide"},
    [TRACE_PROTOCOL_SETUP] = {"OBJC_PRINT_PROTOCOL_SETUP", "PROTOCOLS", "trace which definition of a protocol is kept"},
    [TRACE_FUTURE_CLASSES] = {"OBJC_PRINT_FUTURE_CLASSES", "FUTURE", "trace future classes as they are filled"},
};
