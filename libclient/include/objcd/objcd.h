/*
 * libobjcd: register Mach-O images with objcd, and ask which method a message reaches. This header is the manual.
 *
 * A *world* is one simulated process. A *client* changes worlds through objcd's socket. A *reader* maps one world's
 * shared memory and takes *snapshots* of it: each shows whole batches only, and never changes while it is held.
 *
 *     objcd_connect(NULL, 0, &client, &error);
 *     objcd_register(client, "shop", paths, 1, NULL, NULL, &error);
 *     objcd_reader_open(client, "shop", &reader, &error);
 *     objcd_snapshot_take(reader, &snapshot, &error);
 *     objcd_imp imp = objcd_lookup_name(snapshot, OBJCD_INSTANCE, "Cart", "total");
 *
 * Errors. A function that takes an objcd_error returns a negative OBJCD_ERROR_ code if it fails, fills the error unless
 * that is NULL, and sets any handle or result that it would have given to NULL. Otherwise it returns 0, unless it says
 * more. The library never prints, exits or installs a signal handler, and never raises SIGPIPE.
 *
 * Threads. The library has no global or thread-local state and starts no thread. One thread at a time may use a client;
 * likewise a reader together with its snapshots, and likewise a subscription. Give each thread its own reader: they
 * share the world's pages. After fork(), only one of the two processes may go on with a handle, and the other may only
 * close it; but both may read a reader's snapshots for as long as the segment is live (see objcd_snapshot_take).
 *
 * Arguments. Pointers must not be NULL unless a comment allows it; every close, release and free accepts NULL. A NULL
 * `world` is $OBJCD_WORLD, else "default". Nothing that is passed in is kept after the call, but for handlers.
 *
 * Names that come from binaries are arbitrary bytes up to a NUL: escape them before they reach a terminal.
 *
 * Compatibility. A program built with this header works with every later libobjcd.so.1, and any libobjcd's socket
 * calls work with any later objcd. Maps gain fields and enumerations gain members, so pass over what you do not know.
 */
#ifndef OBJCD_OBJCD_H
#define OBJCD_OBJCD_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Where the compiler can, it calls straight into the library. A jump through the PLT is a fifth of a hot look-up. */
#if defined __GNUC__ && !defined __clang__ && __GNUC__ >= 6
#define OBJCD_API __attribute__((visibility("default"), noplt))
#else
#define OBJCD_API __attribute__((visibility("default")))
#endif

/* The library's release, such as "1.0.0". */
OBJCD_API const char *objcd_version(void);

/* ---- Errors ---- */

/* The codes of the socket protocol, negated. */
enum {
    OBJCD_ERROR_INVALID = -1,        /* a malformed argument or option */
    OBJCD_ERROR_UNKNOWN_METHOD = -2, /* no such method or query */
    OBJCD_ERROR_NOT_FOUND = -3,      /* no such world, image, class or method */
    OBJCD_ERROR_INPUT = -4,          /* a file or pack that cannot be used */
    OBJCD_ERROR_FATAL = -5,          /* what would abort Apple's runtime */
    OBJCD_ERROR_REFUSED = -6,        /* the world's state does not allow it */
    OBJCD_ERROR_DENIED = -7,         /* not this user's to do */
    OBJCD_ERROR_LIMIT = -8,          /* past a stated limit */
    OBJCD_ERROR_STORE = -9,          /* objcd's state folder failed */
    OBJCD_ERROR_SYSTEM = -10,        /* a system call failed, or memory ran out */
    OBJCD_ERROR_CONNECTION = -11,    /* objcd cannot be reached */
    OBJCD_ERROR_VERSION = -12        /* made by another release */
};

/* Its size is fixed for good. */
typedef struct objcd_error {
    int code;           /* what the function returned */
    char message[2048]; /* for people: it names the file or class, and the cause */
} objcd_error;

/* ---- Values: results, rows and events ---- */

/* A tree with the same fields as the socket's results, which docs/protocol.md lists. */
typedef struct objcd_value objcd_value;

typedef enum objcd_type {
    OBJCD_TYPE_NIL,
    OBJCD_TYPE_BOOL,
    OBJCD_TYPE_NUMBER,
    OBJCD_TYPE_TEXT,
    OBJCD_TYPE_BYTES,
    OBJCD_TYPE_LIST,
    OBJCD_TYPE_MAP
} objcd_type;

/*
 * These accept NULL and a value of any type, and then give nil, 0 or NULL, so they can be chained. What they return
 * lives as long as the tree.
 */
OBJCD_API objcd_type objcd_value_type(const objcd_value *value);
/* A number or address, or 1 for true. */
OBJCD_API uint64_t objcd_value_number(const objcd_value *value);
OBJCD_API const char *objcd_value_text(const objcd_value *value);
/* Of bytes or text. The socket delivers text of over 64 KiB as bytes. */
OBJCD_API const void *objcd_value_bytes(const objcd_value *value, size_t *size);
/* How many items a list has, or fields a map. */
OBJCD_API size_t objcd_value_count(const objcd_value *value);
/* A list's item, or a map's field, by position. */
OBJCD_API const objcd_value *objcd_value_at(const objcd_value *value, size_t index);
OBJCD_API const char *objcd_value_name_at(const objcd_value *map, size_t index);
OBJCD_API const objcd_value *objcd_value_get(const objcd_value *map, const char *name);

/* For what came back through an `objcd_value **result`. Pass NULL as `result` to have none. */
OBJCD_API void objcd_value_free(objcd_value *result);

/*
 * Options and arguments are names and values in turn, ending in NULL; a NULL array has none:
 *
 *     const char *options[] = {"arch", "x86_64", "no_deps", "true", NULL};
 *
 * The names are those of the socket's method. A flag is "true" or "false", a number is decimal or starts with 0x, and a
 * list is its name repeated. A name or value that the method does not take is OBJCD_ERROR_INVALID.
 */
typedef const char *const *objcd_arguments;

/* ---- Clients ---- */

typedef struct objcd_client objcd_client;

enum { OBJCD_NO_START = 1 };

/*
 * A NULL `socket` is $OBJCD_SOCKET, else $XDG_RUNTIME_DIR/objcd/socket, else a private folder under /tmp. If nothing
 * listens there, the client follows the state folder's lock to a running objcd, or else starts one, which exits when
 * it has had no client for a while. It starts none with OBJCD_NO_START, for a `socket` that is given, for the system
 * service's socket or in a setuid process.
 *
 * Starting objcd and registering files each run a child process and wait for it, so the caller sees a SIGCHLD. The
 * programs are sought where they were installed with this library, then beside the running program, then on $PATH.
 *
 * Calls block until objcd answers. If it has restarted since the last call, they connect again. A write that fails with
 * OBJCD_ERROR_CONNECTION was applied whole or not at all; after any other error it was not applied.
 */
OBJCD_API int objcd_connect(const char *socket, unsigned flags, objcd_client **client, objcd_error *error);
OBJCD_API void objcd_disconnect(objcd_client *client);

/*
 * Calls any method of the socket by name, such as "status", "worlds", "resolve" or "stop". Leave out "world" for the
 * default one. Registering, subscribing and mapping a segment have the functions below instead.
 */
OBJCD_API int objcd_call(objcd_client *client, const char *method, objcd_arguments arguments, objcd_value **result,
                         objcd_error *error);

/* ---- Checking an app ---- */

/*
 * Checks an app with its extensions, helpers and plug-ins, as `objcctl check` does. It needs no client and no objcd:
 * objcd-scan reads the files, and the rest happens in the calling thread. Nothing is stored.
 *
 * Options: arch, platform, base, no_deps, no_weak_imports, search and the others of the method `check_app`.
 * Result: findings, the gravest first; processes; images, a count; and warnings.
 */
OBJCD_API int objcd_check_app(const char *const *paths, size_t count, objcd_arguments options, objcd_value **result,
                              objcd_error *error);

/* ---- Registering, and whole worlds ---- */

/*
 * Registers binaries, bundles, archives or image packs as one atomic batch, which is stored before the call returns.
 * The files are read with this process's rights, by objcd-scan; a bad one is OBJCD_ERROR_INPUT and changes nothing.
 * A world is created by its first write.
 *
 * Options: arch, platform, base, no_deps, no_weak_imports, keep_going and the others of the method `register`.
 * Result: generation, images, counts, warnings.
 */
OBJCD_API int objcd_register(objcd_client *client, const char *world, const char *const *paths, size_t count,
                             objcd_arguments options, objcd_value **result, objcd_error *error);
/* The same for a file's content. `name` stands for its path. */
OBJCD_API int objcd_register_data(objcd_client *client, const char *world, const char *name, const void *data,
                                  size_t size, objcd_arguments options, objcd_value **result, objcd_error *error);
/* The same for an image pack, as `objcctl pack` writes it. This runs no child process. */
OBJCD_API int objcd_register_pack(objcd_client *client, const char *world, const void *pack, size_t size,
                                  objcd_arguments options, objcd_value **result, objcd_error *error);

/* Removes an image as if it had never been read. It is refused while others need it, unless the option is cascade. */
OBJCD_API int objcd_unregister(objcd_client *client, const char *world, const char *image, objcd_arguments options,
                               objcd_value **result, objcd_error *error);
OBJCD_API int objcd_drop(objcd_client *client, const char *world, objcd_error *error);
/* Lets other users read the world, as USER/NAME, or with 0 stops them. */
OBJCD_API int objcd_share(objcd_client *client, const char *world, int shared, objcd_error *error);

enum { OBJCD_TEMPORARY_NAME_SIZE = 32 };

/*
 * Makes a world that is never stored, and writes its name. Only this client can use it, and it ends with objcd_drop()
 * or with the connection. A reader of it borrows the client: close the reader first, and use both from one thread.
 */
OBJCD_API int objcd_open_temporary(objcd_client *client, char name[OBJCD_TEMPORARY_NAME_SIZE], objcd_error *error);

/* ---- Diagnostics ---- */

/* As the OBJC_PRINT_ variables of the same names. */
enum {
    OBJCD_TRACE_IMAGES = 1 << 0,
    OBJCD_TRACE_CLASS_SETUP = 1 << 1,
    OBJCD_TRACE_LOAD_METHODS = 1 << 2,
    OBJCD_TRACE_REPLACED_METHODS = 1 << 3,
    OBJCD_TRACE_PROTOCOL_SETUP = 1 << 4,
    OBJCD_TRACE_FUTURE_CLASSES = 1 << 5
};

/* Runs on the calling thread, before the call that caused it returns. The line has no newline, and lasts as long. */
typedef void objcd_handler(void *context, const char *line);

/* Hears the chosen steps of each batch that this client registers. NULL removes the handler. */
OBJCD_API void objcd_set_trace_handler(objcd_client *client, unsigned traces, objcd_handler *handler, void *context);
/* Hears what would have aborted Apple's runtime. The call then fails with OBJCD_ERROR_FATAL, as it does with none. */
OBJCD_API void objcd_set_fatal_handler(objcd_client *client, objcd_handler *handler, void *context);

/* ---- Run-time changes ---- */

/*
 * Each follows the objc4 function that it names; where that would return NO or nil, this is OBJCD_ERROR_REFUSED. A
 * change is stored, and every reader sees it in its next snapshot. A `method` is written "-[Class selector]" or
 * "+[Class selector]". An implementation is any value that the caller chooses: objcd never calls it. `types` may be
 * NULL. Each result has the world's generation.
 */

/* realizeClass: attaches the categories that wait for it. No look-up depends on this. */
OBJCD_API int objcd_realize(objcd_client *client, const char *world, const char *class_name, objcd_value **result,
                            objcd_error *error);
/* objc_getFutureClass */
OBJCD_API int objcd_future_class(objcd_client *client, const char *world, const char *class_name, objcd_value **result,
                                 objcd_error *error);
/* objc_allocateClassPair. A NULL superclass makes a root class. */
OBJCD_API int objcd_allocate_class(objcd_client *client, const char *world, const char *class_name,
                                   const char *superclass, objcd_value **result, objcd_error *error);
/* objc_registerClassPair */
OBJCD_API int objcd_register_class(objcd_client *client, const char *world, const char *class_name,
                                   objcd_value **result, objcd_error *error);
/* objc_disposeClassPair */
OBJCD_API int objcd_dispose_class(objcd_client *client, const char *world, const char *class_name, objcd_value **result,
                                  objcd_error *error);
/* class_addIvar: the ivar is aligned to 1 << alignment. Result: offset. */
OBJCD_API int objcd_add_ivar(objcd_client *client, const char *world, const char *class_name, const char *name,
                             uint64_t size, unsigned alignment, const char *types, objcd_value **result,
                             objcd_error *error);
/* class_addProtocol */
OBJCD_API int objcd_add_protocol(objcd_client *client, const char *world, const char *class_name, const char *protocol,
                                 objcd_value **result, objcd_error *error);
/* class_addMethod */
OBJCD_API int objcd_add_method(objcd_client *client, const char *world, const char *method, uint64_t implementation,
                               const char *types, objcd_value **result, objcd_error *error);
/* class_replaceMethod. Result: previous, a map with its address, or nil if the method was added. */
OBJCD_API int objcd_replace_method(objcd_client *client, const char *world, const char *method, uint64_t implementation,
                                   const char *types, objcd_value **result, objcd_error *error);
/* method_exchangeImplementations, of the methods that the two messages reach. */
OBJCD_API int objcd_exchange_methods(objcd_client *client, const char *world, const char *first, const char *second,
                                     objcd_value **result, objcd_error *error);

/* ---- Readers and snapshots ---- */

typedef struct objcd_reader objcd_reader;
typedef struct objcd_snapshot objcd_snapshot;

/*
 * Maps a world that exists. The reader has a connection of its own, so it may outlive the client, and a method cache:
 * under 256 KiB in all, whatever the world's size.
 *
 * The memory's layout is private to a release. If the running objcd has another, this fails with OBJCD_ERROR_VERSION;
 * objcd_call() still answers every look-up and query.
 */
OBJCD_API int objcd_reader_open(objcd_client *client, const char *world, objcd_reader **reader, objcd_error *error);
/* Also releases the snapshots that it still has. */
OBJCD_API void objcd_reader_close(objcd_reader *reader);

/* How many snapshots one reader can hold at once. One more is OBJCD_ERROR_LIMIT. */
enum { OBJCD_SNAPSHOT_LIMIT = 64 };

/*
 * Gives the world as it is now, with every write that has been acknowledged to anyone.
 *
 * While the world's segment is live, taking and releasing a snapshot and all look-ups take no lock, allocate nothing
 * and make no system call. A segment stops being live when it fills, when something is removed or replaced, and when
 * objcd ends; the next take then fetches its successor, connecting or starting objcd if need be. If that fails it can
 * be tried again.
 *
 * A snapshot stays good until it is released, whatever happens to the world or to objcd. But one that is held keeps an
 * old segment in memory, which objcd counts against a quota.
 */
OBJCD_API int objcd_snapshot_take(objcd_reader *reader, objcd_snapshot **snapshot, objcd_error *error);
OBJCD_API void objcd_snapshot_release(objcd_snapshot *snapshot);
/* Rises with each write to the world. */
OBJCD_API uint64_t objcd_snapshot_generation(const objcd_snapshot *snapshot);

/* ---- Look-ups ---- */

typedef enum objcd_side {
    OBJCD_INSTANCE, /* -[Class selector] */
    OBJCD_CLASS     /* +[Class selector] */
} objcd_side;

typedef enum objcd_status {
    OBJCD_FOUND,       /* certain, given the registered images */
    OBJCD_PROVISIONAL, /* found, but past a placeholder whose real class might answer first */
    OBJCD_NOT_FOUND,   /* no such class, or the whole chain is known and lacks the selector */
    OBJCD_UNKNOWN      /* not found, and the chain passes a placeholder */
} objcd_status;

enum {
    OBJCD_IMP_HAS_ADDRESS = 1 << 0, /* not so for a miss, or where the code is the runtime's or a placeholder's */
    OBJCD_IMP_SWIZZLED = 1 << 1,    /* it was replaced or exchanged at run time */
    OBJCD_IMP_DECLARED = 1 << 2     /* the built-in system declares it: it is provisional, and has no address */
};

/* Small enough to come back in registers. Its size is fixed for good. */
typedef struct objcd_imp {
    uint64_t address; /* unslid, as the image stores it; or the value that a client gave; else 0 */
    uint32_t status;  /* an objcd_status */
    uint32_t flags;
} objcd_imp;

/*
 * Handles, like Class and SEL. 0 is a name that the snapshot lacks, and may be looked up like any other.
 *
 * A handle belongs to the snapshot that gave it. One that is not 0 is also good in later snapshots of the same reader
 * while objcd_snapshot_segment() gives the same number. With any other, the answer means nothing, and is most
 * likely a miss; but the look-up reads nothing outside the snapshot.
 */
typedef uint32_t objcd_class;
typedef uint32_t objcd_selector;

OBJCD_API uint64_t objcd_snapshot_segment(const objcd_snapshot *snapshot);
/* As objc_getClass or objc_getMetaClass. It also takes Module.Class for Swift, and Name@image for a duplicate. */
OBJCD_API objcd_class objcd_class_find(const objcd_snapshot *snapshot, objcd_side side, const char *name);
OBJCD_API objcd_selector objcd_selector_find(const objcd_snapshot *snapshot, const char *name);

/* As class_getMethodImplementation, through the reader's method cache. */
OBJCD_API objcd_imp objcd_lookup(objcd_snapshot *snapshot, objcd_class cls, objcd_selector selector);
OBJCD_API objcd_imp objcd_lookup_name(objcd_snapshot *snapshot, objcd_side side, const char *class_name,
                                      const char *selector);

/* Its size is fixed for good. */
typedef struct objcd_message {
    objcd_side side;
    const char *class_name;
    const char *selector;
} objcd_message;

/* Fills imps[0] to imps[count - 1]. It overlaps the waits for memory, which pays in a large world from about 16 on. */
OBJCD_API void objcd_lookup_many(objcd_snapshot *snapshot, const objcd_message *messages, size_t count,
                                 objcd_imp *imps);

/*
 * Where a method comes from. The texts point into the snapshot and live as long as it does; each is NULL where it does
 * not apply. Later releases add fields at the end, which is why the functions take its size.
 */
typedef struct objcd_resolution {
    objcd_imp imp;
    const char *class_name; /* of the class that has the method, which can be a superclass */
    const char *category;
    const char *image;   /* as objcctl prints it; or <runtime>, <dynamic>, or the system's framework or library */
    const char *types;   /* empty for a declared method */
    const char *via;     /* the first placeholder that the search passed */
    const char *library; /* that placeholder's */
    objcd_side side;     /* a class method can reach an instance method of the root class */
    uint32_t since;      /* of a declared method: the first OS with it, as major << 16 | minor << 8; 0 if not known */
} objcd_resolution;

/* Pass sizeof(objcd_resolution). Fields that this library does not know are zeroed. */
OBJCD_API void objcd_describe(const objcd_snapshot *snapshot, objcd_class cls, objcd_selector selector,
                              objcd_resolution *resolution, size_t size);
/* The same for "-[Class selector]". It fails only if the text has another form: a miss is a status. */
OBJCD_API int objcd_resolve(const objcd_snapshot *snapshot, const char *method, objcd_resolution *resolution,
                            size_t size, objcd_error *error);

/* ---- Queries ---- */

/* The row lasts only for the call. Return 0 for the next one, or anything else to end the query without an error. */
typedef int objcd_row_handler(void *context, const objcd_value *row);

/*
 * Runs, on the snapshot, a method of the socket that only reads a world, and hands over its rows in order. Unlike
 * look-ups, queries allocate. The arguments are the method's, without "world":
 *
 *     "resolve"   {"query", "-[Cart total]", "all", "true"}    the winner, what it shadows, and why it won
 *     "class"     {"class", "Cart"}
 *     "dump"      {"table", "methods"}
 *
 * and so on for images, loads, tables, check, why, addr, impls, header, tree and all others that `api_info` lists with
 * the kind lookup or query.
 */
OBJCD_API int objcd_query(const objcd_snapshot *snapshot, const char *name, objcd_arguments arguments,
                          objcd_row_handler *handler, void *context, objcd_error *error);
/* The same for a query of two worlds, such as "diff" or "why": `other` stands for the argument of that name. */
OBJCD_API int objcd_query_pair(const objcd_snapshot *snapshot, const objcd_snapshot *other, const char *name,
                               objcd_arguments arguments, objcd_row_handler *handler, void *context,
                               objcd_error *error);

/* ---- Events ---- */

typedef struct objcd_subscription objcd_subscription;

/* The library owns it, and later releases add fields at the end. */
typedef struct objcd_event {
    const char *kind; /* "map", "load", "unmap", "change" or "dropped" */
    uint64_t generation;
    const char *image;         /* NULL unless it is about one */
    const objcd_value *fields; /* these and the rest: world, key, a change's operation and arguments, ... */
} objcd_event;

/*
 * As _dyld_objc_notify_register: first the images that are already there, then every event with no gap and no repeat.
 * The subscription has a connection of its own, so it may outlive the client; it cannot follow a temporary world.
 */
OBJCD_API int objcd_subscribe(objcd_client *client, const char *world, objcd_subscription **subscription,
                              objcd_error *error);
OBJCD_API void objcd_unsubscribe(objcd_subscription *subscription);

/* For poll() and the like: it is readable whenever objcd_event_next() has something to say. Do not read or close it. */
OBJCD_API int objcd_subscription_fd(const objcd_subscription *subscription);

/*
 * Returns 1 with an event, which lasts until the next call; or 0 with NULL if none came within the time or a signal
 * arrived. A negative time waits for ever.
 *
 * A subscriber that falls too far behind gets "dropped" as its last event. After that, and when objcd ends, this fails
 * with OBJCD_ERROR_CONNECTION: it never connects again, which would hide a gap. Subscribe anew.
 */
OBJCD_API int objcd_event_next(objcd_subscription *subscription, int milliseconds, const objcd_event **event,
                               objcd_error *error);

#ifdef __cplusplus
}
#endif

#endif
