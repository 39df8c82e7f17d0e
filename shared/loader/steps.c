/* What every step of the loader may need: traces, and the record of what would abort Apple's runtime. */
#include "steps.h"

#include <stdarg.h>
#include <stdio.h>

void loader_trace(Loader *loader, Trace trace, const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    Arena *arena = loader->request->arena;
    VEC_PUSH(arena, &loader->request->traces, arena_printf(arena, "%s: %s", TRACES[trace].prefix, line));
}

void loader_add_fault(Loader *loader, const LoadedImage *image, const char *subject, const char *message)
{
    Writer *writer = &loader->writer;
    Ref fault = WRITER_ADD(Fault, writer, 0, image->ref, writer_text(writer, subject), writer_text(writer, message));
    writer_chain(&DRAFT(loader)->faults, fault, &EDIT(Fault, writer, fault)->next);
}

int loader_fatal(Loader *loader, const LoadedImage *image, const char *subject, const char *message)
{
    if (!image->keep_going) {
        loader->at_fault = image->operation;
        return error_set(loader->error, ERROR_FATAL, "%s: %s", image_label(VIEW(loader), image->ref), message);
    }
    loader_add_fault(loader, image, subject, message);
    return 0;
}

const char *loader_class_name(Loader *loader, Ref cls)
{
    return text_at(VIEW(loader), class_at(loader, cls)->name) ?: "(unnamed)";
}
