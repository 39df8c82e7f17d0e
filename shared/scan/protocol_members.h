/* Reads what an image's protocols declare, into a fact of its pack (shared/pack/protocol_fact.h). */
#pragma once

#include "lists.h"

/* Call after lists_finish_protocols(), which has found them all. */
void protocol_members_read(Lists *lists);
