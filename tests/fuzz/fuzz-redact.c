#include "tests/fuzz/fuzz.h"
#include "tests/unit/redact-promises.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    assert_stream_keeps_promises((const char *)data, size);
    assert_document_keeps_promises((const char *)data, size);
    return 0;
}
