/* objcd's command line, and the state of its process. */
#include "detach.h"
#include "inheritance.h"
#include "log.h"
#include "loop.h"

#include <getopt.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EXIT_ERROR = 2, ON_DEMAND_IDLE_SECONDS = 300 };

typedef struct {
    const char *socket;
    const char *state_dir;
    bool on_demand;
    bool has_idle_seconds;
    uint64_t idle_seconds;
} Options;

static void print_help(void)
{
    printf("usage: objcd [OPTION...]\n\n"
           "Serves the Objective-C runtime's class tables to objcctl, libobjcd and msgpack-rpc clients.\n"
           "Clients start it when they need it; run it yourself to choose where it lives or what it allows.\n\n"
           "  --socket PATH       listen here; default $OBJCD_SOCKET, else $XDG_RUNTIME_DIR/objcd/socket,\n"
           "                      else /tmp/objcd-UID/socket\n"
           "  --state-dir DIR     keep the worlds here; default $OBJCD_STATE_DIR, else $XDG_STATE_HOME/objcd,\n"
           "                      else ~/.local/state/objcd\n"
           "  --on-demand         start in the background unless one is running, and print the live socket\n"
           "  --idle-seconds N    exit after so long with no client; default 0 (never), or %d with --on-demand\n"
           "  --limit NAME=N      set one of the limits below\n"
           "  --help, --version\n\n"
           "Limits, with their defaults:\n",
           ON_DEMAND_IDLE_SECONDS);
    for (int i = 0; i < QUOTA_COUNT; i++)
        printf("  %-17s %11" PRIu64 "  %s\n", QUOTAS[i].name, QUOTAS[i].standard, QUOTAS[i].summary);
    printf("\nExample: objcd --socket /tmp/ci/socket --state-dir /tmp/ci/state --limit worlds=100\n");
}

/* `option` is what getopt_long() gave for the word. */
static int take_option(int option, const char *word, Options *options, Quotas *quotas, Error *error)
{
    switch (option) {
    case 's':
        options->socket = optarg;
        return 0;
    case 'd':
        options->state_dir = optarg;
        return *optarg ? 0 : error_set(error, ERROR_INVALID, "the state folder's path is empty");
    case 'o':
        options->on_demand = true;
        return 0;
    case 'i':
        options->has_idle_seconds = true;
        if (!text_to_number(optarg, &options->idle_seconds))
            return error_set(error, ERROR_INVALID, "--idle-seconds takes a whole number, not %s", optarg);
        return 0;
    case 'l':
        return quotas_set(quotas, optarg, error);
    case 'h':
        print_help();
        exit(fflush(stdout) ? EXIT_ERROR : 0);
    case 'V':
        puts("objcd " OBJCD_VERSION);
        exit(fflush(stdout) ? EXIT_ERROR : 0);
    case ':':
        return error_set(error, ERROR_INVALID, "%s needs a value; see objcd --help", word);
    default:
        return error_set(error, ERROR_INVALID, "no option %s; see objcd --help", word);
    }
}

static int parse_options(int argc, char **argv, Options *options, Quotas *quotas, Error *error)
{
    static const struct option known[] = {
        {"socket", required_argument, NULL, 's'}, {"state-dir", required_argument, NULL, 'd'},
        {"on-demand", no_argument, NULL, 'o'},    {"idle-seconds", required_argument, NULL, 'i'},
        {"limit", required_argument, NULL, 'l'},  {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},      {0},
    };
    for (;;) {
        int option = getopt_long(argc, argv, ":h", known, NULL);
        if (option == -1)
            break;
        int r = take_option(option, argv[optind - 1], options, quotas, error);
        if (r < 0)
            return r;
    }
    if (optind < argc)
        return error_set(error, ERROR_INVALID, "objcd takes no operand such as %s; commands are objcctl's",
                         argv[optind]);
    if (options->on_demand && !options->has_idle_seconds)
        options->idle_seconds = ON_DEMAND_IDLE_SECONDS;
    return 0;
}

/* Returns the number of descriptors that it may have. */
static uint64_t prepare_process(void)
{
    /* libuv aborts if a descriptor of its own is one of the first three. */
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    umask(077);
    /* The workers take turns at the same jobs, so a heap for each would only multiply what lies free. */
    mallopt(M_ARENA_MAX, 2);
    /* Left to itself, glibc learns to keep ever larger blocks in the heap, where spools would leave resident holes. */
    mallopt(M_MMAP_THRESHOLD, 2 * MIB);
    mallopt(M_TRIM_THRESHOLD, 8 * MIB);
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    return files.rlim_cur;
}

static int fail(const Error *error)
{
    log_line(LOG_ERR, "%s", error->message);
    return EXIT_ERROR;
}

/* Becomes the daemon of its state folder. ERROR_REFUSED means that a live one is there already. */
static int start(Server *server, Error *error)
{
    int r = startup_claim(server->startup, server->detached, error);
    if (r == 0 && server->detached) {
        detached_open_log(server->startup->state_dir.text);
        inheritance_log_remains();
    }
    if (r == 0)
        r = loop_open(server, error);
    if (r < 0) {
        store_close(server->store);
        startup_release(server->startup);
    }
    return r;
}

int main(int argc, char **argv)
{
    static Startup startup;
    static Quotas quotas = {.spool_folder = startup.state_dir.text};
    static Server server = {&startup, &quotas};
    Options options = {0};
    Error error;
    if (parse_options(argc, argv, &options, &quotas, &error) < 0)
        return fail(&error);
    if (options.on_demand)
        inheritance_shed(argv);
    quotas_settle(&quotas, prepare_process());
    if (startup_locate(&startup, options.socket, options.state_dir, &error) < 0)
        return fail(&error);
    server.idle_seconds = options.idle_seconds;
    server.detached = options.on_demand;

    int report = options.on_demand ? detach(&error) : 0;
    if (report < 0)
        return fail(&error);
    int r = start(&server, &error);
    int status = r < 0 ? fail(&error) : 0;
    if (options.on_demand) {
        /* A daemon that was running already is as good to the caller as a new one. */
        bool is_running = r == 0 || r == -ERROR_REFUSED;
        detached_report(report, startup.socket.text, is_running ? NULL : &error);
    }
    if (r < 0)
        return status;
    /* exit() would wait for libuv's threads. */
    if (!loop_run(&server))
        _exit(0);
    return 0;
}
