#include "agent/bytecode/probes.h"

#include "agent/bytecode/code.h"

namespace perf_java::bytecode {
namespace {

/// It has no jump, and so needs no stack map.
void push_thread(Writer& code, ConstantPool& pool) {
    constexpr std::string_view thread = "java/lang/Thread";
    emit(code, Opcode::invokestatic).u2(pool.add_method({thread, "currentThread", "()Ljava/lang/Thread;"}));
    for (const std::string_view kind : {"java/lang/VirtualThread", "jdk/internal/misc/CarrierThread"}) {
        emit(code, Opcode::dup);
        emit(code, Opcode::instanceof).u2(pool.add_class(kind));
        emit(code, Opcode::swap);
    }
    emit(code, Opcode::invokevirtual).u2(pool.add_method({thread, "threadId", "()J"}));
}

std::string probe_code(const ProbeNames& probe, std::string_view class_name, bool has_virtual_threads,
                       ConstantPool& pool) {
    Writer code;
    if (has_virtual_threads) {
        push_thread(code, pool);
    } else {
        emit(emit(emit(code, Opcode::iconst_0), Opcode::iconst_0), Opcode::lconst_0);
    }
    emit(emit(code, Opcode::iload_0), Opcode::iload_0, 1);
    emit(code, Opcode::invokestatic)
        .u2(pool.add_method({class_name, probe.native_name, probe.native_descriptor}));
    emit(code, std::string_view{probe.descriptor}.ends_with('V') ? Opcode::void_return : Opcode::ireturn);
    constexpr int max_stack = 6;
    constexpr int max_locals = 2;
    return Writer{}.u2(max_stack).u2(max_locals).u4(code.bytes.size()).put(code.bytes).u2(0).u2(0).bytes;
}

}  // namespace

uint16_t constructor_hash(std::string_view class_name, std::string_view descriptor) {
    const std::hash<std::string_view> hash;
    return 1 + (hash(class_name) * 31 + hash(descriptor)) % INT16_MAX;
}

std::string make_probe_class(std::string_view name, bool has_virtual_threads) {
    constexpr int java_8 = 52;
    ConstantPool pool;
    Writer body;
    body.u2(public_flag | final_flag | synthetic_flag).u2(pool.add_class(name));
    // No interfaces and no fields.
    body.u2(pool.add_class("java/lang/Object")).u2(0).u2(0).u2(2 * probe_names.size());
    for (const ProbeNames& probe : probe_names) {
        body.u2(public_flag | static_flag).u2(pool.add_text(probe.name)).u2(pool.add_text(probe.descriptor));
        body.u2(1).attribute(pool.add_text("Code"), probe_code(probe, name, has_virtual_threads, pool));
        body.u2(private_flag | static_flag | native_flag).u2(pool.add_text(probe.native_name));
        body.u2(pool.add_text(probe.native_descriptor)).u2(0);
    }
    Writer file;
    pool.write(file.u4(0xcafebabe).u4(java_8));
    return file.put(body.u2(0).bytes).bytes;
}

}  // namespace perf_java::bytecode
