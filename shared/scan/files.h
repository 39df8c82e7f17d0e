/*
 * One tree for files on disk and files in archives, so that bundles and run paths work alike in both. A file has one
 * node however it is reached, and that node's key is its real path. An archive is a tree of its own, so neither ".."
 * nor a link can leave it. Disk nodes are made as they are asked for.
 */
#pragma once

#include "format.h"
#include "map.h"

typedef enum { FILE_REGULAR, FILE_FOLDER, FILE_LINK, FILE_SPECIAL } FileType;
typedef VEC(struct File *) Files;

typedef struct File {
    const char *name, *key;
    const char *given;   /* how the user wrote it, if they did */
    struct File *parent; /* NULL for the top of a tree, and for a stream */
    FileType type;
    bool on_disk;
    bool listed;  /* `children` has them all */
    bool sniffed; /* `format` is known */
    Format format;
    const char *link; /* a link's target, once it has been read */
    Files children;
    Map children_by_name;
    bool executable_is_known; /* bundle_executable() keeps its answer here */
    struct File *executable;
    Bytes content;          /* null unless it is in memory */
    struct File *container; /* the archive that it is in */
    uint64_t entry;         /* its position there */
    const char *problem;    /* why an entry of FORMAT_UNREADABLE is so. It goes on from the name */
} File;

/* The node of "/". */
File *file_new_disk(Arena *arena);
/* A file that is in memory and in no folder, such as what came through a pipe. */
File *file_new_stream(Arena *arena, const char *name, Bytes content);
/* Adds a child that must not exist yet. */
File *file_add(Arena *arena, File *folder, const char *name, FileType type);
/* Opens what the user named: a file, a folder or a pipe. */
int file_open_given(Arena *arena, File *disk, const char *path, File **file, Error *error);
/* Reads it whole, as a stream. The descriptor stays open. */
int file_open_descriptor(Arena *arena, int fd, const char *name, File **file, Error *error);

/* Follows links. NULL if there is no such file, if `folder` is NULL, or if the path leads out of an archive. */
File *file_find(Arena *arena, File *folder, const char *path);
/* As a Mac's disk would: where a name is not there, one that differs only in case will do. */
File *file_find_in_any_case(Arena *arena, File *folder, const char *path);
/* As if `root` were "/": an absolute path or link starts there, and ".." stops there. */
File *file_find_in_root(Arena *arena, File *root, File *folder, const char *path);
/* Fills folder->children, in name order. Links are not followed, and Finder's litter is left out. */
int file_list(Arena *arena, File *folder, Error *error);
bool file_is_litter(const char *name);

/* A file that cannot be read is FORMAT_MACHO: whoever wants code will try, and report why not. */
Format file_format(File *file);
/* As format_refusal(), for this file. */
const char *file_refusal(File *file);
/* For a file on disk or in memory. Pass the content to file_release(). */
int file_load(Arena *arena, File *file, Bytes *content, Error *error);
void file_release(const File *file, Bytes content);

/* Its path in the user's own terms, for messages. */
const char *file_shown(Arena *arena, const File *file);
/* The path that leads from a folder to a file of the same tree, with as many ".." as it takes. "" for the folder. */
const char *file_path_from(Arena *arena, const File *folder, const File *file);
/* In any case: "app" matches Shop.APP. */
bool file_has_extension(const File *file, const char *extension);

/* The name of the file that this thread is reading, for a signal handler to blame. */
extern _Thread_local const char *volatile file_in_hand;
