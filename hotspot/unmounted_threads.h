#pragma once

#include <map>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "hotspot/java_threads.h"

namespace perf_java::hotspot {

/// Samples the virtual threads that are on no carrier: parked, blocked or waiting for their turn.
///
/// HotSpot has no list of them. The JDK's thread dump finds them through its containers, and so does this:
/// the root container, those of executors, and the scopes that threads own
/// (jdk.internal.vm.ThreadContainers). Each is a ConcurrentHashMap by identity, so a run of its buckets is a
/// fair sample. A look reads a bounded number of threads however many there are, and says how many each one
/// stands for.
class UnmountedThreads {
public:
    struct Found {
        ThreadIdentity identity;
        /// As from `JavaHeap::frozen_frames`. None if they cannot be read.
        std::vector<std::string> chunks;
        double count = 1;
    };

    UnmountedThreads(const Memory& memory, const Vm& vm, const JavaHeap& heap, const JavaThreads& threads)
        : memory_{memory}, vm_{vm}, heap_{heap}, threads_{threads} {}

    /// Nothing if a collection got in the way.
    std::optional<std::vector<Found>> look();

    /// With -Djdk.trackAllThreads=false, only those of executors and scopes can be found.
    bool misses_some() const;

private:
    /// An object, and how many like it there are.
    struct Weighed {
        uint64_t object = 0;
        double count = 1;
    };

    void find_new_classes();
    uint64_t offset_in(uint64_t object, std::string_view name);
    uint64_t offset_in_class(uint64_t klass, std::string_view name);
    uint64_t field(uint64_t object, std::string_view name);
    uint64_t static_field(std::string_view class_name, std::string_view name);
    std::vector<Weighed> buckets_of(const Weighed& set);
    void add_keys(const Weighed& bucket, std::vector<Weighed>& keys);
    std::vector<Weighed> sample_of(const std::vector<Weighed>& sets, size_t most);
    void add_scopes(Weighed newest_scope, std::vector<Weighed>& sets);
    std::vector<Weighed> first_sets();
    std::optional<Found> read(const Weighed& thread);

    const Memory& memory_;
    const Vm& vm_;
    const JavaHeap& heap_;
    const JavaThreads& threads_;
    /// The newest of the JDK's own classes that has been looked at, and those of interest by their names.
    uint64_t newest_class_ = 0;
    std::map<std::string, uint64_t, std::less<>> classes_;
    /// By the class and the field.
    std::map<std::pair<uint64_t, std::string_view>, uint64_t> offsets_;
    std::minstd_rand random_;
};

}  // namespace perf_java::hotspot
