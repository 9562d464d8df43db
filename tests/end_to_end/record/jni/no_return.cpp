// The call in `serve` is its last instruction, so its return address is the first byte of the next function.

namespace {
volatile long turns;
}

extern "C" {

[[noreturn, gnu::noinline]] void event_loop() {
    for (;;) {
        turns = turns + 1;
    }
}

void Java_Overloads_serve() {
    event_loop();
}

void never_called() {
    turns = 0;
}
}
