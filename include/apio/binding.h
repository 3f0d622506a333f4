/* For bindings to other languages, which check arguments and meet errors of their own. */
#ifndef APIO_BINDING_H
#define APIO_BINDING_H

#include <apio/apio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Collective. If any rank gives a `cause`, every rank gets APIO_ERR_ARGUMENT with the first one.
 * Otherwise `*bits` becomes the AND of all ranks' bits. `call` names the binding's call, which must
 * be the same on every rank. */
APIO_API int apio_agree(apio_stream* stream, const char* call, const char* cause, uint64_t* bits);

/* Comes before apio_close. A rank that leaves because of an error gives its `cause`. Every rank
 * then gets APIO_ERR_MISMATCH, and must call apio_abandon instead. Such a rank waits about ten
 * seconds for the others. Then it commits what apio_abandon would, and aborts the job. */
APIO_API int apio_leave(apio_stream* stream, const char* cause);

#ifdef __cplusplus
}
#endif

#endif
