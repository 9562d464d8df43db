#include "agent/events/native/native_memory.h"

#include "agent/events/native/allocation_outlets.h"
#include "agent/events/native/library_hooks.h"

namespace perf_java::agent {

Outcome NativeMemoryJob::start(const Descriptor& file, const AgentRequest& request) {
    uses_hooks_ = true;
    // The hooks come first and go last, so that no sampled block is freed unseen.
    Outcome failure = add_user_of_hooks();
    failure = failure ? failure : open_allocation_outlet(file, request, outlet_);
    if (!failure) {
        keep_up();
    }
    return failure;
}

NativeMemoryJob::~NativeMemoryJob() {
    if (outlet_ != nullptr) {
        close_allocation_outlet(*outlet_);
    }
    if (uses_hooks_) {
        remove_user_of_hooks();
    }
}

void NativeMemoryJob::keep_up() {
    if (outlet_ == nullptr) {
        return;
    }
    keep_hooks_up();
    AllocationBoard& board = outlet_->board();
    if (const std::string path = board.has_unhooked_library ? "" : unhooked_library(); !path.empty()) {
        path.copy(board.unhooked_library.data(), board.unhooked_library.size(), path.rfind('/') + 1);
        board.has_unhooked_library = true;
    }
    if (outlet_->is_live && board.has_forgotten.exchange(false)) {
        outlet_->blocks.remove_forgotten(board.slots());
    }
    if (now() >= next_drain_) {
        next_drain_ = now() + std::chrono::seconds{1};
        outlet_->thinning.drain();
    }
}

}  // namespace perf_java::agent
