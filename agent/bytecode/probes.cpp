#include "agent/bytecode/probes.h"

#include "agent/bytecode/code.h"

namespace perf_java::bytecode {
namespace {

/// It has no jump, and so needs no stack map.
void push_thread(Writer& code, bool has_virtual_threads, ConstantPool& pool) {
    constexpr std::string_view thread = "java/lang/Thread";
    constexpr int variable = 2;
    emit(code, Opcode::invokestatic).u2(pool.add_method({thread, "currentThread", "()Ljava/lang/Thread;"}));
    emit(code, Opcode::astore).u1(variable);
    const auto with_thread = [&](Opcode opcode) -> Writer& {
        return emit(emit(code, Opcode::aload_0, variable), opcode);
    };
    if (has_virtual_threads) {
        with_thread(Opcode::instanceof).u2(pool.add_class("java/lang/VirtualThread"));
        with_thread(Opcode::instanceof).u2(pool.add_class("jdk/internal/misc/CarrierThread"));
        with_thread(Opcode::invokevirtual).u2(pool.add_method({thread, "threadId", "()J"}));
    } else {
        emit(emit(emit(code, Opcode::iconst_0), Opcode::iconst_0), Opcode::lconst_0);
    }
    with_thread(Opcode::invokevirtual).u2(pool.add_method({thread, "getName", "()Ljava/lang/String;"}));
    emit(emit(code, Opcode::dup), Opcode::invokestatic)
        .u2(pool.add_method({"java/lang/System", "identityHashCode", "(Ljava/lang/Object;)I"}));
}

std::string probe_code(const ProbeNames& probe, std::string_view class_name, bool has_virtual_threads,
                       ConstantPool& pool) {
    Writer code;
    push_thread(code, has_virtual_threads, pool);
    emit(emit(code, Opcode::iload_0), Opcode::iload_0, 1);
    emit(code, Opcode::invokestatic)
        .u2(pool.add_method({class_name, probe.native_name, probe.native_descriptor}));
    emit(code, std::string_view{probe.descriptor}.ends_with('V') ? Opcode::void_return : Opcode::ireturn);
    constexpr int max_stack = 8;
    constexpr int max_locals = 3;
    return Writer{}.u2(max_stack).u2(max_locals).u4(code.bytes.size()).put(code.bytes).u2(0).u2(0).bytes;
}

}  // namespace

uint16_t method_hash(const MemberName& method) {
    const std::hash<std::string_view> hash;
    return 1 +
           ((hash(method.class_name) * 31 + hash(method.name)) * 31 + hash(method.descriptor)) % INT16_MAX;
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
