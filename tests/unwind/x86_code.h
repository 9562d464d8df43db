#pragma once

#include "stacks/unwind/x86/walker.h"
#include "tests/hotspot/fake_jvm.h"

namespace perf_java::test {

/// Native functions of 256 bytes each, by their start.
class X86Library final : public unwind::NativeCode {
public:
    using Rule = unwind::NativeRule;

    static constexpr uint64_t thread_start = 0x40'0080;
    /// It has pushed rbp and made room for one more word.
    static constexpr uint64_t function = 0x40'0180;
    static constexpr uint64_t signal_return = 0x40'0280;
    static constexpr uint64_t without_tables = 0x40'0380;
    /// It has aligned its stack, and keeps the old sp below its rbp.
    static constexpr uint64_t aligning = 0x40'0480;
    /// It keeps a frame pointer, but only on the path to this system call, and has made room for three words.
    static constexpr uint64_t blocking = 0x40'0500 + 25;

    /// Seven bytes of it, after its prologue.
    std::string before_blocking = "90 90 90 90 90 90 90 ";

    hotspot::CodeBlob function_at(uint64_t address) override {
        return {.code_begin = address & ~uint64_t{0xff},
                .code = from_hex("85 ff 74 03 0f 05 c3 "  // test edi, edi; je; syscall; ret
                                 "55 48 89 e5 "           // push rbp; mov rbp, rsp
                                 "53 48 83 ec 10 " +      // push rbx; sub rsp, 16
                                 before_blocking +
                                 "0f 05 c9 c3")};  // syscall; leave; ret
    }

    hotspot::CodeBlob code_around(uint64_t address, uint64_t /*reach*/) override {
        return function_at(address);
    }

    std::optional<Rule> rule_at(uint64_t address) override {
        constexpr uint8_t dwarf_rbp = 6;
        constexpr uint8_t dwarf_rsp = 7;
        switch ((address & ~uint64_t{0xff}) | 0x80) {
            case thread_start:
                return Rule{Rule::Kind::root};
            case function:
                return Rule{
                    Rule::Kind::ordinary, dwarf_rsp, false, Rule::SavedFp::by_caller_sp, 24, 0, -8, -16};
            case signal_return:
                return Rule{Rule::Kind::signal};
            case without_tables:
                return Rule{};
            case aligning:
                return Rule{Rule::Kind::ordinary, dwarf_rbp, true, Rule::SavedFp::by_fp, -8};
            case (blocking & ~uint64_t{0xff}) | 0x80:
                return Rule{
                    Rule::Kind::ordinary, dwarf_rbp, false, Rule::SavedFp::by_caller_sp, 16, 0, -8, -16};
            default:
                return std::nullopt;
        }
    }
};

/// A JVM with one of each kind of code, in the instructions that HotSpot emits, and a walker for it.
struct X86Code {
    FakeJvm jvm;
    uint64_t call_stub = jvm.call_stub();
    /// A method that is interpreted.
    uint64_t slow = jvm.method("A", "slow");
    uint64_t jni = jvm.method("A", "jni", 0);

    /// Its frame has four words. Its calls return to +5, where two methods are inlined, and to +10. Its
    /// deoptimisation handler is at +16.
    uint64_t outer = jvm.compile({jvm.method("A", "outer"),
                                  from_hex("e8 00 00 00 00 e8 00 00 00 00 48 83 c4 10 5d c3 f4 f4"),
                                  32,
                                  {{5, {jvm.method("A", "middle"), jvm.method("A", "inner")}}, {10}},
                                  16});
    /// Its frame has four words.
    uint64_t leaf = jvm.compile({jvm.method("A", "leaf"),
                                 from_hex("89 84 24 00 c0 fe ff "  //  0  mov [rsp - 0x14000], eax
                                          "55 "                    //  7  push rbp
                                          "48 83 ec 10 "           //  8  sub rsp, 16
                                          "50 "                    // 12  push rax
                                          "e8 00 00 00 00 "        // 13  call, with no record
                                          "58 "                    // 18  pop rax
                                          "48 83 c4 10 "           // 19  add rsp, 16
                                          "5d "                    // 23  pop rbp
                                          "49 3b 67 28 "           // 24  cmp rsp, [r15 + 40]
                                          "77 01 "                 // 28  ja
                                          "c3 f4"),                // 30  ret
                                 32});
    /// It calls native code, which returns to +5.
    uint64_t jni_wrapper = jvm.compile({jni, from_hex("e8 00 00 00 00 c9 c3"), 32}, "native nmethod");
    uint64_t vtable = jvm.stub("vtable chunks", from_hex("ff 63 40"));
    /// pop rax; mov r13, rsp; sub rsp, 16; push rax; jmp rcx
    uint64_t adapter = jvm.stub("I2C/C2I adapters", from_hex("58 4c 8b ec 48 83 ec 10 50 ff e1"));
    /// At +0, a digest that has aligned its stack: mov rsp, [rsp + 8]; pop rbp; ret. At +16, the barrier.
    uint64_t intrinsics =
        jvm.stub("StubRoutines (2)", from_hex("48 8b 64 24 08 5d c3") + std::string(16, '\xf4'));
    std::vector<uint64_t> codelets = jvm.interpreter(
        {{"invoke return entry points", from_hex("90 90 90 90")},
         // pop rax; push 0; push rax; push rbp; mov rbp, rsp; push r13
         {"method entry point (kind = zerolocals)", from_hex("58 6a 00 50 55 48 8b ec 41 55 f4")},
         // leave; pop r13; mov rsp, rbx; jmp r13
         {"return", from_hex("c9 41 5d 48 8b e3 41 ff e5")},
         {"deoptimization entry points", from_hex("90 90 90 90")}});
    uint64_t return_entry = codelets[0];
    uint64_t method_entry = codelets[1];
    uint64_t method_exit = codelets[2];
    uint64_t deopt_entry = codelets[3];
    /// Its frame has two words, and its call returns to +5.
    uint64_t unpacking = jvm.stub("UncommonTrapBlob", from_hex("e8 00 00 00 00 5d c3"), 16);
    /// push rbp; sub rsp, 16; a thousand of nop; add rsp, 16; pop rbp; ret
    uint64_t lengthy = jvm.compile(
        {.method = jvm.method("A", "lengthy"),
         .code = from_hex("55 48 83 ec 10") + std::string(1000, '\x90') + from_hex("48 83 c4 10 5d c3"),
         .frame_bytes = 32,
         .prologue_bytes = 5});
    /// Their frames have four words. push rcx; pop rax; a thousand of nop; add rsp, 16; pop rbp; ret
    uint64_t comparing =
        jvm.compile({jvm.method("A", "compare"),
                     from_hex("51 58") + std::string(1000, '\x90') + from_hex("48 83 c4 10 5d c3"), 32});
    /// push rcx; pop rax; jmp [r10 + rax]
    uint64_t switching = jvm.compile({jvm.method("B", "compare"), from_hex("51 58 41 ff 24 02"), 32});
    /// It has no frame. push rax; pop rax; jmp [rbx + 64]
    uint64_t linker =
        jvm.compile({jvm.method("A", "linkTo", 0), from_hex("50 58 ff 63 40"), 0}, "native nmethod");
    /// pop rdx; mov rdx, [r15 + 16]; jmp r8
    uint64_t exception_blob = jvm.stub("ExceptionBlob", from_hex("5a 49 8b 57 10 41 ff e0"));

    /// A virtual thread's oldest frame, of four words. Its call returns to +5.
    uint64_t enter = jvm.compile(
        {jvm.method("jdk/internal/vm/Continuation", "enter"), from_hex("e8 00 00 00 00 f4"), 32, {{5}}});
    /// Its carrier's newest, which is alike.
    uint64_t run = jvm.compile(
        {jvm.method("jdk/internal/vm/Continuation", "run"), from_hex("e8 00 00 00 00 f4"), 32, {{5}}});

    X86Library library;

    static x86::Walker walker(unwind::CodeMap& code) { return x86::Walker{code}; }

    /// For made-up stacks: the addresses that they may hold, and the registers that the rules read.
    std::vector<uint64_t> places() const {
        return {call_stub,
                outer + 5,
                outer + 16,
                leaf,
                jni_wrapper + 5,
                vtable,
                adapter,
                intrinsics,
                return_entry,
                method_entry,
                method_exit,
                slow,
                jni,
                X86Library::thread_start,
                X86Library::function,
                X86Library::signal_return,
                X86Library::without_tables,
                X86Library::aligning,
                intrinsics + 16,
                0};
    }
    static constexpr std::array used_registers{0, 1, 2, 3, 13};
};

}  // namespace perf_java::test
