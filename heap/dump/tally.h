#pragma once

#include <tsl/robin_map.h>

#include "heap/dump/records.h"
#include "profile/stack_tables.h"

namespace perf_java::heap {

template <typename Value>
using ById = tsl::robin_map<Id, Value, IdHash>;

/// A run of whole records, of about a MiB, that can be read by itself.
struct Piece {
    uint64_t offset = 0;
    uint64_t end = 0;
    /// Of its instances and arrays.
    Id lowest_id = UINT64_MAX;
    Id highest_id = 0;
    bool has_roots = false;
};

struct InstanceTally {
    uint64_t count = 0;
    /// Of an instance's values in the dump.
    uint32_t least_values_size = UINT32_MAX;
    uint32_t most_values_size = 0;
    /// From an instance to the object that follows it in the file. No instance is larger.
    uint64_t least_distance = UINT64_MAX;
    /// How many instances have that distance, and the lowest of them.
    uint64_t at_least_distance = 0;
    Id witness = 0;

    void add_distance(uint64_t distance, uint64_t instances, Id lowest) {
        if (distance == least_distance) {
            at_least_distance += instances;
            witness = std::min(witness, lowest);
        } else if (distance < least_distance) {
            least_distance = distance;
            at_least_distance = instances;
            witness = lowest;
        }
    }
};

/// Enough about arrays of one class to give their bytes under any layout, which is known only later.
struct ArrayTally {
    uint64_t count = 0;
    uint64_t elements = 0;
    /// How many have each length, modulo a length that fills the largest alignment, 256 bytes.
    std::vector<uint64_t> by_remainder;
};

/// What the segments of a dump hold, in memory that does not grow with the number of objects.
class Tally {
public:
    /// Counts the records from the cursor to `end`. Gives false, having counted the whole ones, if the dump
    /// ends first.
    bool add_segment(DumpCursor& cursor, uint32_t id_size, uint64_t end);
    /// The result is the same however the segments were shared out: classes are in the order of their ids.
    static Tally sum(std::vector<Tally> parts);

    /// False for the old agent, which numbers its objects.
    bool has_addresses() const { return id_bits % 8 == 0; }

    void instance(const InstanceRecord& record);
    void array(ArrayRecord& record);
    void class_record(ClassRecord record) { classes.push_back(std::move(record)); }
    void root(const RootRecord& record);

    std::vector<Piece> pieces;
    std::vector<ClassRecord> classes;
    uint64_t roots = 0;
    uint64_t threads = 0;
    /// By class.
    ById<InstanceTally> instances;
    ById<ArrayTally> object_arrays;
    /// By ValueType.
    std::array<ArrayTally, value_type_count> primitive_arrays;
    /// The bits that are set in any id.
    Id id_bits = 0;

private:
    void add_object(Id id);

    Piece piece_;
    /// The object before, if that was an instance.
    InstanceTally* last_tally_ = nullptr;
    Id last_id_ = 0;
};

}  // namespace perf_java::heap
