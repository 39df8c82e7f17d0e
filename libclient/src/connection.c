/* Makes calls over a stream, connects again when objcd has gone, and maps the memory that objcd passes. */
#include "connection.h"

#include "base_path.h"
#include "daemon_status.h"
#include "lifeline.h"
#include "methods.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A smaller pack is sent in less time than objcd takes to open and map it. */
enum { LENT_PACK_BYTES = 128 * 1024 };

static int connect_stream(Connection *connection, unsigned flags, Error *error)
{
    Destination destination = connection->destination;
    destination.flags |= flags;
    int fd = dial(&destination, &connection->socket, error);
    if (fd < 0)
        return fd;
    stream_open(&connection->stream, fd);
    return 0;
}

/* A daemon on another state folder is someone's own arrangement, and a new one would not have its worlds. */
static bool is_outdated_and_idle(Value status)
{
    Path state_dir;
    Error ignored;
    if (!daemon_is_older(status) || location_state_dir(NULL, &state_dir, &ignored) < 0)
        return false;
    bool has_other_clients = value_get_number(status, "connections") > 1;
    return !has_other_clients && text_equal(value_get_text(status, "state_dir"), state_dir.text);
}

typedef struct {
    Connection *connection;
    Arena arena;
    Error *error;
} Upgrade;

static int replace_outdated_daemon(void *context)
{
    Upgrade *upgrade = context;
    Connection *connection = upgrade->connection;
    Value result;
    int r = connection_call(connection, &upgrade->arena, "status", NIL, &result, upgrade->error);
    if (r < 0 || !is_outdated_and_idle(result))
        return r;
    /* If this fails, another client has stopped it first, or it is still there and will be connected to again. */
    connection_call(connection, &upgrade->arena, "stop", NIL, &result, upgrade->error);
    connection_close(connection);
    return connect_stream(connection, 0, upgrade->error);
}

int connection_open(Connection *connection, const char *socket, unsigned flags, Error *error)
{
    *connection = (Connection){.destination.flags = flags};
    int r = location_socket(socket, &connection->destination.socket, &connection->destination.origin, error);
    if (r == 0)
        r = connect_stream(connection, 0, error);
    if (r < 0 || !dial_could_replace(&connection->destination, connection->stream.fd))
        return r;
    Upgrade upgrade = {connection, .error = error};
    r = arena_run(&upgrade.arena, replace_outdated_daemon, &upgrade, error);
    arena_free(&upgrade.arena);
    return r;
}

int connection_open_like(Connection *connection, const Connection *other, Error *error)
{
    *connection = (Connection){.destination = other->destination};
    return connect_stream(connection, 0, error);
}

static void forget_pack(Connection *connection)
{
    if (connection->pack_file)
        close(connection->pack_file);
    connection->pack_file = 0;
    connection->pack = (Bytes){0};
}

void connection_close(Connection *connection)
{
    forget_pack(connection);
    stream_close(&connection->stream);
}

/* An error answers whatever its id: objcd also refuses connections, and requests that it could not read. */
static int read_reply(Connection *connection, Value reply, Value *result, Error *error)
{
    bool is_reply = reply.type == VALUE_LIST && reply.count == 4 && value_as_number(reply.items[0]) == RPC_RESPONSE;
    bool is_ours = is_reply && value_as_number(reply.items[1]) == connection->last_id;
    if (is_ours && reply.items[2].type == VALUE_NIL) {
        *result = reply.items[3];
        return 0;
    }
    if (!is_ours)
        connection_close(connection);
    ValueList failure = value_as_list(is_reply ? reply.items[2] : NIL);
    uint64_t code = failure.count >= 2 ? value_as_number(failure.items[0]) : 0;
    if (!code || code > INT16_MAX)
        return error_set(error, ERROR_CONNECTION, "what listens on %s is not objcd", connection->socket.text);
    Bytes message = value_as_bytes(failure.items[1]);
    return error_set(error, (ErrorCode)code, "%.*s", (int)message.size, message.size ? (const char *)message.data : "");
}

typedef struct {
    Stream *stream;
    Arena *arena;
    Value request;
    Value reply;
    Error *error;
} Exchange;

static int run_exchange(void *context)
{
    Exchange *exchange = context;
    stream_close_descriptors(exchange->stream);
    int r = stream_send(exchange->stream, exchange->request, exchange->error);
    return r < 0 ? r : stream_next_reply(exchange->stream, exchange->arena, &exchange->reply, exchange->error);
}

int connection_request(Connection *connection, Arena *arena, const char *method, Value params, Value *result,
                       Error *error)
{
    const RpcMethod *known = method_find(method);
    bool may_write = !known || known->kind == METHOD_WRITE;
    /* Starting a daemon only to stop it would serve nobody. */
    unsigned flags = text_equal(method, "stop") ? CONNECTION_NO_START : 0;
    connection->last_id++;
    Value request[] = {value_number(RPC_REQUEST), value_number(connection->last_id), value_text(method), params};
    Exchange exchange = {&connection->stream, arena, value_list((ValueList){request, COUNT_OF(request)}), NIL, error};
    *result = NIL;
    /* If objcd has gone since the last call, the first attempt finds that out, and the second reaches its successor. */
    for (int attempt = 1;; attempt++) {
        int r = connection->stream.open ? 0 : connect_stream(connection, flags, error);
        if (r < 0)
            return r;
        r = arena_run(arena, run_exchange, &exchange, error);
        if (r == 0)
            return read_reply(connection, exchange.reply, result, error);
        bool has_gone = connection->stream.ended;
        bool was_never_read = connection->stream.discarded;
        connection_close(connection);
        if (may_write && !was_never_read)
            return error_set(error, ERROR_CONNECTION, "%s; %s got no answer, and was applied whole or not at all",
                             error->message, method);
        if (!has_gone || attempt == 2)
            return r;
    }
}

int connection_call(Connection *connection, Arena *arena, const char *method, Value arguments, Value *result,
                    Error *error)
{
    const RpcMethod *known = method_find(method);
    *result = NIL;
    if (!known)
        return error_set(error, ERROR_UNKNOWN_METHOD, "no method %s", method);
    return connection_request(connection, arena, method, method_params(arena, known, arguments), result, error);
}

int connection_scan(Connection *connection, Arena *arena, const char *world, const Scan *scan, Bytes *pack,
                    Error *error)
{
    Scan for_world = *scan;
    *pack = (Bytes){0};
    if (!scan->world_arch && !value_get_text(scan->options, "arch")) {
        Value worlds;
        int r = connection_call(connection, arena, "worlds", MAP_OF({"world", value_text(world)}), &worlds, error);
        if (r < 0 && r != -ERROR_NOT_FOUND)
            return r;
        if (value_as_list(worlds).count)
            for_world.world_arch = value_get_text(worlds.items[0], "arch");
    }
    forget_pack(connection);
    int file = memfd_create("objcd-pack", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file > 0)
        connection->pack_file = file;
    else if (file == 0)
        close(file); /* a program with no stdin goes without */
    for_world.output_file = connection->pack_file;
    int r = scanner_run(arena, &for_world, pack, error);
    connection->pack = *pack;
    if (r < 0 || pack->size < LENT_PACK_BYTES)
        forget_pack(connection);
    return r;
}

/* The `source` by which objcd can map the pack where it lies; or nil. */
static Value lend_pack(const Connection *connection, Arena *arena, Bytes pack)
{
    int file = connection->pack_file;
    if (!file || pack.data != connection->pack.data || pack.size != connection->pack.size)
        return NIL;
    struct stat status;
    if (fcntl(file, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW) < 0 || fstat(file, &status) < 0)
        return NIL;
    return MAP_NEW(arena, {"descriptor", value_number((uint64_t)file)}, {"inode", value_number(status.st_ino)});
}

static int call_register(Connection *connection, Arena *arena, Value arguments, Value source, Value *result,
                         Error *error)
{
    Value whole = value_merge(arena, arguments, MAP_OF({"source", source}));
    return connection_call(connection, arena, "register", whole, result, error);
}

static int send_pack(Connection *connection, Arena *arena, const char *world, Bytes pack, Value options, Value *result,
                     Error *error)
{
    if (pack.size > LIMIT_PACK_BYTES)
        return error_set(error, ERROR_LIMIT, "the pack is over the limit of %" PRIu64 " MiB", LIMIT_PACK_BYTES / MIB);
    if (pack.size + value_as_bytes(value_get(options, "system")).size > LIMIT_PACK_BYTES)
        return error_set(error, ERROR_LIMIT,
                         "the pack and the system are together over the limit of %" PRIu64
                         " MiB; register a small image first, since only a world's first batch needs the base",
                         LIMIT_PACK_BYTES / MIB);
    /* The scan has used the options that are paths, and objcd would refuse them if they were relative. */
    Value given = MAP_OF({"world", value_text(world)}, {"search", NIL}, {"dsym", NIL}, {"link_map", NIL});
    Value arguments = value_merge(arena, options, given);
    Value lent = lend_pack(connection, arena, pack);
    if (lent.type != VALUE_NIL) {
        int r = call_register(connection, arena, arguments, lent, result, error);
        /* Another user's daemon cannot reach the descriptor, and an older one does not know that kind of source. */
        if (r != -ERROR_DENIED && r != -ERROR_INVALID)
            return r;
    }
    return call_register(connection, arena, arguments, MAP_OF({"pack", value_bytes(pack)}), result, error);
}

typedef struct {
    Connection *connection;
    Arena *arena;
    const char *world;
    Bytes pack;
    Value options;
    Value *result;
    Error *error;
    Bytes system;
} Sending;

static int read_base_and_send(void *context)
{
    Sending *it = context;
    BasePath base = {base_path_in(it->options), .pack = it->pack};
    int r = base.path ? base_path_read(it->arena, &base, &it->system, it->error) : 0;
    if (r < 0)
        return r;
    Value options = base.path ? base_path_replace(it->arena, it->options, it->system) : it->options;
    r = send_pack(it->connection, it->arena, it->world, it->pack, options, it->result, it->error);
    if (r < 0 || !base.warnings.count)
        return r;
    ValueList others = value_get_list(*it->result, "warnings");
    VEC_EACH (warning, &others)
        VEC_PUSH(it->arena, &base.warnings, *warning);
    *it->result = value_merge(it->arena, *it->result, MAP_OF({"warnings", value_list(base.warnings)}));
    return 0;
}

int connection_register_pack(Connection *connection, Arena *arena, const char *world, Bytes pack, Value options,
                             Value *result, Error *error)
{
    Sending sending = {connection, arena, world, pack, options, result, error};
    *result = NIL;
    int r = arena_run(arena, read_base_and_send, &sending, error);
    scanner_free(&sending.system);
    forget_pack(connection);
    return r;
}

typedef struct {
    Connection *connection;
    Arena *arena;
    const char *world;
    const Scan *scan;
    Bytes pack;
    Value *result;
    Error *error;
} Registration;

static int run_registration(void *context)
{
    Registration *it = context;
    int r = connection_scan(it->connection, it->arena, it->world, it->scan, &it->pack, it->error);
    if (r < 0)
        return r;
    return connection_register_pack(it->connection, it->arena, it->world, it->pack, it->scan->options, it->result,
                                    it->error);
}

int connection_register(Connection *connection, Arena *arena, const char *world, const Scan *scan, Value *result,
                        Error *error)
{
    Registration registration = {connection, arena, world, scan, {0}, result, error};
    *result = NIL;
    int r = arena_run(arena, run_registration, &registration, error);
    forget_pack(connection);
    scanner_free(&registration.pack);
    return r;
}

int connection_next_event(Connection *connection, Arena *arena, int milliseconds, const char **name, Value *fields,
                          Error *error)
{
    if (!connection->stream.open)
        return error_set(error, ERROR_CONNECTION, "objcd closed the connection");
    Value message;
    int r = stream_next_event(&connection->stream, arena, milliseconds, &message, error);
    if (r <= 0)
        return r;
    *name = value_as_text(message.items[1]) ?: "";
    *fields = value_as_list(message.items[2]).count ? message.items[2].items[0] : NIL;
    return 1;
}

/* The descriptors that come with the answer to open_segment. The last comes only for a world with a real system. */
enum { DESCRIPTOR_SEGMENT, DESCRIPTOR_LIFELINE, DESCRIPTOR_SYSTEM };

static int refuse_missing_descriptor(Error *error)
{
    return error_set(error, ERROR_SYSTEM, "objcd's shared memory did not arrive; are too many files open?");
}

static int map_system(View *view, const Stream *stream, Error *error)
{
    if (stream->descriptor_count <= DESCRIPTOR_SYSTEM)
        return refuse_missing_descriptor(error);
    int r = sealed_memory_map(stream->descriptors[DESCRIPTOR_SYSTEM], 1, &view->system_file, error);
    return r < 0 ? r : system_open(&view->system, (Bytes){view->system_file.base, view->system_file.size}, error);
}

static int map_view(View *view, const Stream *stream, Error *error)
{
    if (stream->descriptor_count <= DESCRIPTOR_LIFELINE)
        return refuse_missing_descriptor(error);
    int r = segment_map(stream->descriptors[DESCRIPTOR_SEGMENT], &view->segment, error);
    if (r == 0)
        r = lifeline_map(stream->descriptors[DESCRIPTOR_LIFELINE], &view->lifeline, error);
    if (r < 0)
        return r;
    Snapshot world = view_snapshot(view);
    return world_system_digest(&world) ? map_system(view, stream, error) : 0;
}

int view_open(View *view, Connection *connection, Arena *arena, const char *world, Error *error)
{
    Value result;
    *view = (View){0};
    int r = connection_call(connection, arena, "open_segment", MAP_OF({"world", value_text(world)}), &result, error);
    if (r == 0)
        r = map_view(view, &connection->stream, error);
    if (r < 0)
        view_close(view);
    stream_close_descriptors(&connection->stream);
    return r;
}

void view_close(View *view)
{
    mapping_close(&view->segment);
    mapping_close(&view->lifeline);
    mapping_close(&view->system_file);
    view->system = (System){0};
}

bool view_is_live(const View *view)
{
    return !link_load(&((const SegmentHeader *)view->segment.base)->retired) && !lifeline_is_cut(&view->lifeline);
}
