/* A display name's text is not kept: its hash and its length lead to the classes, whose stored names settle it. */
#include "display_index.h"

#include "hash_tables.h"
#include "swift_names.h"

void display_index_add(Writer *writer, Arena *temp, Ref cls, const char *name)
{
    const char *readable = *name == '_' ? swift_readable(temp, name) : name;
    if (readable == name)
        return;
    Bytes display = bytes_of(readable);
    uint32_t hash = hash_of_text(&writer->view, display);
    Bucket *bucket = table_bucket(writer, &writer->draft.display_names, hash, (uint32_t)display.size);
    writer_push_node(writer, &bucket->head, cls);
}
