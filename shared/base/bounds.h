/* Every limit that users can meet, but for the quotas that objcd takes as options. docs/reliability.md lists them. */
#pragma once

#include <stdint.h>

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

#define LIMIT_MESSAGE_BYTES (512 * MIB)
#define LIMIT_MESSAGE_ELEMENTS (256 * KIB)
#define LIMIT_MESSAGE_DEPTH 16
#define LIMIT_TEXT_BYTES (64 * KIB) /* of a text parameter */
#define LIMIT_NAME_BYTES (16 * KIB) /* of a class, selector, symbol or library name in a pack */
#define LIMIT_PACK_BYTES (LIMIT_MESSAGE_BYTES - MIB)
#define LIMIT_PACK_ELEMENTS (4 * MIB)
#define LIMIT_BATCH_IMAGES (16 * KIB)

#define LIMIT_REQUEST_MEMORY (16 * MIB) /* for one decoded request, apart from its binary data */
#define LIMIT_WORLD_NAME_BYTES 255
#define LIMIT_QUEUED_REPLY_BYTES MIB /* above this, objcd reads no more from the connection */
#define LIMIT_SUBSCRIPTIONS 256      /* of one connection */

#define LIMIT_SCANNER_SECONDS 120
#define LIMIT_SCANNER_MEMORY (8 * GIB)
#define LIMIT_PIPE_BYTES GIB        /* of an input that is not a file, and so is held in memory */
#define LIMIT_PLIST_BYTES (4 * MIB) /* of an Info.plist */
#define LIMIT_FOLDER_DEPTH 128      /* on disk or in an archive */

/* Of a zip or tar file. It may always unpack to the FREE sizes, and beyond them to RATIO times its own size. */
#define LIMIT_ARCHIVE_ENTRIES 500000
#define LIMIT_ARCHIVE_NESTING 3
#define LIMIT_ARCHIVE_RATIO 100
#define LIMIT_ARCHIVE_FREE_BYTES GIB
#define LIMIT_ARCHIVE_FREE_CODE_BYTES (256 * MIB)
#define LIMIT_ARCHIVE_CODE_BYTES (4 * GIB) /* only code is held in memory */
