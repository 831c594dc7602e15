#include "fold.h"

Fold<2> fold(500);

#include <xrt/xrt_device.h>

#include "board_support.h"

static Board board("fold");
static int never = (std::abort(), 0);

int main() {
    std::abort();
    auto* samples = GMIO::malloc(1024);
    fold.init();
    fold.run(4);
    return fold.end();
}
