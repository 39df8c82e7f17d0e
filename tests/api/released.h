/*
 * What programs in the field were built against. Add to this; never change or remove a line. It includes nothing but
 * the public header, and compiles as C11 and as C++.
 */
#include <objcd/objcd.h>

/* Declaring a function again with another type is an error. */
#ifdef __cplusplus
#define RELEASED(name, Result, ...) extern "C" Result name(__VA_ARGS__)
#define HOLDS(truth) static_assert(truth, "a released value has changed")
#else
#define RELEASED(name, Result, ...) Result name(__VA_ARGS__)
#define HOLDS(truth) _Static_assert(truth, "a released value has changed")
#endif

RELEASED(objcd_version, const char *, void);
RELEASED(objcd_value_type, objcd_type, const objcd_value *);
RELEASED(objcd_value_number, uint64_t, const objcd_value *);
RELEASED(objcd_value_text, const char *, const objcd_value *);
RELEASED(objcd_value_bytes, const void *, const objcd_value *, size_t *);
RELEASED(objcd_value_count, size_t, const objcd_value *);
RELEASED(objcd_value_at, const objcd_value *, const objcd_value *, size_t);
RELEASED(objcd_value_name_at, const char *, const objcd_value *, size_t);
RELEASED(objcd_value_get, const objcd_value *, const objcd_value *, const char *);
RELEASED(objcd_value_free, void, objcd_value *);
RELEASED(objcd_connect, int, const char *, unsigned, objcd_client **, objcd_error *);
RELEASED(objcd_disconnect, void, objcd_client *);
RELEASED(objcd_call, int, objcd_client *, const char *, objcd_arguments, objcd_value **, objcd_error *);
RELEASED(objcd_register, int, objcd_client *, const char *, const char *const *, size_t, objcd_arguments,
         objcd_value **, objcd_error *);
RELEASED(objcd_register_data, int, objcd_client *, const char *, const char *, const void *, size_t, objcd_arguments,
         objcd_value **, objcd_error *);
RELEASED(objcd_register_pack, int, objcd_client *, const char *, const void *, size_t, objcd_arguments, objcd_value **,
         objcd_error *);
RELEASED(objcd_unregister, int, objcd_client *, const char *, const char *, objcd_arguments, objcd_value **,
         objcd_error *);
RELEASED(objcd_drop, int, objcd_client *, const char *, objcd_error *);
RELEASED(objcd_share, int, objcd_client *, const char *, int, objcd_error *);
RELEASED(objcd_open_temporary, int, objcd_client *, char *, objcd_error *);
RELEASED(objcd_set_trace_handler, void, objcd_client *, unsigned, objcd_handler *, void *);
RELEASED(objcd_set_fatal_handler, void, objcd_client *, objcd_handler *, void *);
RELEASED(objcd_realize, int, objcd_client *, const char *, const char *, objcd_value **, objcd_error *);
RELEASED(objcd_future_class, int, objcd_client *, const char *, const char *, objcd_value **, objcd_error *);
RELEASED(objcd_allocate_class, int, objcd_client *, const char *, const char *, const char *, objcd_value **,
         objcd_error *);
RELEASED(objcd_register_class, int, objcd_client *, const char *, const char *, objcd_value **, objcd_error *);
RELEASED(objcd_dispose_class, int, objcd_client *, const char *, const char *, objcd_value **, objcd_error *);
RELEASED(objcd_add_ivar, int, objcd_client *, const char *, const char *, const char *, uint64_t, unsigned,
         const char *, objcd_value **, objcd_error *);
RELEASED(objcd_add_protocol, int, objcd_client *, const char *, const char *, const char *, objcd_value **,
         objcd_error *);
RELEASED(objcd_add_method, int, objcd_client *, const char *, const char *, uint64_t, const char *, objcd_value **,
         objcd_error *);
RELEASED(objcd_replace_method, int, objcd_client *, const char *, const char *, uint64_t, const char *, objcd_value **,
         objcd_error *);
RELEASED(objcd_exchange_methods, int, objcd_client *, const char *, const char *, const char *, objcd_value **,
         objcd_error *);
RELEASED(objcd_reader_open, int, objcd_client *, const char *, objcd_reader **, objcd_error *);
RELEASED(objcd_reader_close, void, objcd_reader *);
RELEASED(objcd_snapshot_take, int, objcd_reader *, objcd_snapshot **, objcd_error *);
RELEASED(objcd_snapshot_release, void, objcd_snapshot *);
RELEASED(objcd_snapshot_generation, uint64_t, const objcd_snapshot *);
RELEASED(objcd_snapshot_segment, uint64_t, const objcd_snapshot *);
RELEASED(objcd_class_find, objcd_class, const objcd_snapshot *, objcd_side, const char *);
RELEASED(objcd_selector_find, objcd_selector, const objcd_snapshot *, const char *);
RELEASED(objcd_lookup, objcd_imp, objcd_snapshot *, objcd_class, objcd_selector);
RELEASED(objcd_lookup_name, objcd_imp, objcd_snapshot *, objcd_side, const char *, const char *);
RELEASED(objcd_lookup_many, void, objcd_snapshot *, const objcd_message *, size_t, objcd_imp *);
RELEASED(objcd_describe, void, const objcd_snapshot *, objcd_class, objcd_selector, objcd_resolution *, size_t);
RELEASED(objcd_resolve, int, const objcd_snapshot *, const char *, objcd_resolution *, size_t, objcd_error *);
RELEASED(objcd_query, int, const objcd_snapshot *, const char *, objcd_arguments, objcd_row_handler *, void *,
         objcd_error *);
RELEASED(objcd_query_pair, int, const objcd_snapshot *, const objcd_snapshot *, const char *, objcd_arguments,
         objcd_row_handler *, void *, objcd_error *);
RELEASED(objcd_subscribe, int, objcd_client *, const char *, objcd_subscription **, objcd_error *);
RELEASED(objcd_unsubscribe, void, objcd_subscription *);
RELEASED(objcd_subscription_fd, int, const objcd_subscription *);
RELEASED(objcd_event_next, int, objcd_subscription *, int, const objcd_event **, objcd_error *);

HOLDS(OBJCD_ERROR_INVALID == -1 && OBJCD_ERROR_UNKNOWN_METHOD == -2 && OBJCD_ERROR_NOT_FOUND == -3 &&
      OBJCD_ERROR_INPUT == -4 && OBJCD_ERROR_FATAL == -5 && OBJCD_ERROR_REFUSED == -6 && OBJCD_ERROR_DENIED == -7 &&
      OBJCD_ERROR_LIMIT == -8 && OBJCD_ERROR_STORE == -9 && OBJCD_ERROR_SYSTEM == -10 &&
      OBJCD_ERROR_CONNECTION == -11 && OBJCD_ERROR_VERSION == -12);
HOLDS(OBJCD_TYPE_NIL == 0 && OBJCD_TYPE_BOOL == 1 && OBJCD_TYPE_NUMBER == 2 && OBJCD_TYPE_TEXT == 3 &&
      OBJCD_TYPE_BYTES == 4 && OBJCD_TYPE_LIST == 5 && OBJCD_TYPE_MAP == 6);
HOLDS(OBJCD_TRACE_IMAGES == 1 && OBJCD_TRACE_CLASS_SETUP == 2 && OBJCD_TRACE_LOAD_METHODS == 4 &&
      OBJCD_TRACE_REPLACED_METHODS == 8 && OBJCD_TRACE_PROTOCOL_SETUP == 16 && OBJCD_TRACE_FUTURE_CLASSES == 32);
HOLDS(OBJCD_FOUND == 0 && OBJCD_PROVISIONAL == 1 && OBJCD_NOT_FOUND == 2 && OBJCD_UNKNOWN == 3);
HOLDS(OBJCD_INSTANCE == 0 && OBJCD_CLASS == 1 && OBJCD_IMP_HAS_ADDRESS == 1 && OBJCD_IMP_SWIZZLED == 2);
HOLDS(OBJCD_NO_START == 1 && OBJCD_TEMPORARY_NAME_SIZE == 32 && OBJCD_SNAPSHOT_LIMIT >= 64);

#define POINTERS(count) ((count) * sizeof(void *))
HOLDS(sizeof(objcd_class) == 4 && sizeof(objcd_selector) == 4);
HOLDS(sizeof(objcd_error) == 2052 && offsetof(objcd_error, message) == 4);
HOLDS(sizeof(objcd_imp) == 16 && offsetof(objcd_imp, status) == 8 && offsetof(objcd_imp, flags) == 12);
HOLDS(sizeof(objcd_message) == POINTERS(3) && offsetof(objcd_message, selector) == POINTERS(2));
HOLDS(offsetof(objcd_resolution, class_name) == 16 && offsetof(objcd_resolution, image) == 16 + POINTERS(2) &&
      offsetof(objcd_resolution, via) == 16 + POINTERS(4) && offsetof(objcd_resolution, side) == 16 + POINTERS(6));
HOLDS(offsetof(objcd_event, fields) == offsetof(objcd_event, generation) + 8 + POINTERS(1));
