/* The one client that drives both objcd and Redis in the socket rows. */
#include "client.h"

#include "images.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

int client_connect(Bench *bench, const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", bench_path(bench, name));
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, (const struct sockaddr *)&address, sizeof address) < 0)
        fail("cannot connect to %s: %m", address.sun_path);
    return fd;
}

void client_send(int fd, Bytes bytes)
{
    if (send(fd, bytes.data, bytes.size, MSG_NOSIGNAL) != (ssize_t)bytes.size)
        fail("cannot send: %m");
}

static size_t receive_some(int fd, void *buffer, size_t size)
{
    ssize_t got = read(fd, buffer, size);
    if (got <= 0)
        fail("the server closed the connection");
    return (size_t)got;
}

void client_receive(int fd, void *buffer, size_t size)
{
    for (size_t got = 0; got < size;)
        got += receive_some(fd, (char *)buffer + got, size - got);
}

Bytes rpc_request(Arena *arena, const char *method, const Value *params, uint32_t count)
{
    Value parts[] = {value_number(0), value_number(1), value_text(method), {VALUE_LIST, count, .items = params}};
    return wire_encode(arena, (Value){VALUE_LIST, COUNT_OF(parts), .items = parts});
}

/* 0 if the first value is not all there. */
static size_t value_size(Bytes bytes)
{
    Frame frame;
    Error error;
    size_t used;
    frame_start(&frame, LIMIT_MESSAGE_BYTES, LIMIT_PACK_ELEMENTS);
    if (frame_feed(&frame, bytes, &used, &error) < 0)
        fail("a bad reply: %s", error.message);
    return frame.complete ? used : 0;
}

Bytes rpc_receive(Arena *arena, int fd, uint32_t count)
{
    static char buffer[MIB];
    size_t filled = 0, whole = 0;
    while (count) {
        size_t size = value_size((Bytes){buffer + whole, filled - whole});
        if (!size)
            filled += receive_some(fd, buffer + filled, sizeof buffer - filled);
        whole += size;
        count -= size != 0;
    }
    return (Bytes){arena_copy(arena, buffer, whole), whole};
}

Value rpc_result(Arena *arena, Bytes *replies)
{
    Value reply;
    Error error;
    size_t size = value_size(*replies);
    if (wire_decode_framed(arena, (Bytes){replies->data, size}, &reply, &error) < 0 || value_as_list(reply).count != 4)
        fail("a reply is not msgpack-rpc");
    if (reply.items[2].type != VALUE_NIL)
        fail("objcd says: %s", reply.items[2].items[1].text);
    *replies = (Bytes){(const char *)replies->data + size, replies->size - size};
    return reply.items[3];
}

Value rpc_call(Arena *arena, int fd, Bytes request)
{
    client_send(fd, request);
    Bytes reply = rpc_receive(arena, fd, 1);
    return rpc_result(arena, &reply);
}

Bytes register_request(Bench *bench, const char *world, uint32_t image)
{
    Arena scratch = {0};
    Value source = MAP_OF({"pack", value_bytes(image_as_pack(&scratch, &bench->model, image))});
    Bytes request = RPC_REQUEST(bench->arena, "register", value_text(world), source);
    arena_free(&scratch);
    return request;
}

void register_images(Bench *bench, const char *world, uint32_t count)
{
    int fd = client_connect(bench, "objcd.socket");
    for (uint32_t image = 0; image < count; image++)
        rpc_call(bench->arena, fd, register_request(bench, world, image));
    close(fd);
}
