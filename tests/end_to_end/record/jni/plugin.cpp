// Built twice, with frames of different sizes, so that one's unwind tables are wrong for the other.
#include <ctime>

extern "C" void PLUGIN() {
    [[maybe_unused]] volatile char frame[FRAME_BYTES];
    for (const std::clock_t end = std::clock() + CLOCKS_PER_SEC / 10; std::clock() < end;) {
        for (int step = 0; step < 100'000; ++step) {
            frame[step % FRAME_BYTES] = 1;
        }
    }
}
