#pragma once

#include "tests/hotspot/fake_jvm.h"
#include "tests/unwind/arm64_library.h"

namespace perf_java::test {

/// A JVM with one of each kind of code, in the instructions that HotSpot emits, and a walker for it.
struct Arm64Code {
    FakeJvm jvm;
    uint64_t call_stub = jvm.call_stub(a64({
                                           0xd63f0080,  //  0  blr x4
                                       }),
                                       a64({
                                           0x910003bf,  //  0  mov sp, x29
                                           0xa8c17bfd,  //  4  ldp x29, x30, [sp], #16
                                           0xd65f03c0,  //  8  ret
                                       }));
    /// A method that is interpreted.
    uint64_t slow = jvm.method("A", "slow");
    uint64_t jni = jvm.method("A", "jni", 0);

    /// A call, which returns to +4, and a trap.
    std::string one_call = a64({0x94000000, 0});
    /// Its frame has four words. Two methods are inlined at its first call.
    uint64_t outer = jvm.compile({jvm.method("A", "outer"),
                                  a64({
                                      0x94000000,  //  0  bl .
                                      0x94000000,  //  4  bl .
                                      0xa9417bfd,  //  8  ldp x29, x30, [sp, #16]
                                      0x910083ff,  // 12  add sp, sp, #32
                                      0xd65f03c0,  // 16  ret
                                      0x1000001e,  // 20  adr x30, .
                                      0x14001000,  // 24  b .+0x4000
                                  }),
                                  32,
                                  {{4, {jvm.method("A", "middle"), jvm.method("A", "inner")}}, {8}},
                                  20});
    /// Its frame has four words. It calls the runtime with two more pushed, and that call has no record.
    uint64_t leaf = jvm.compile({.method = jvm.method("A", "leaf"),
                                 .code = a64({
                                     0x14001000,  //  0  b .+0x4000
                                     0xd503231f,  //  4  paciaz
                                     0xd10083ff,  //  8  sub sp, sp, #32
                                     0xa9017bfd,  // 12  stp x29, x30, [sp, #16]
                                     0xa9bf27ff,  // 16  stp xzr, x9, [sp, #-16]!
                                     0xd63f0100,  // 20  blr x8
                                     0x910043ff,  // 24  add sp, sp, #16
                                     0xa9417bfd,  // 28  ldp x29, x30, [sp, #16]
                                     0x910083ff,  // 32  add sp, sp, #32
                                     0xd503239f,  // 36  autiaz
                                     0xeb2863ff,  // 40  cmp sp, x8
                                     0x54000048,  // 44  b.hi .+8
                                     0xd65f03c0,  // 48  ret
                                     0x10ffffa8,  // 52  adr x8, .-12
                                     0xf901af88,  // 56  str x8, [x28, #856]
                                     0x14001000,  // 60  b .+0x4000
                                     0xa9417bfd,  // 64  ldp x29, x30, [sp, #16]
                                     0x910083ff,  // 68  add sp, sp, #32
                                     0x14001000,  // 72  b .+0x4000
                                     0x58000048,  // 76  ldr x8, .+8
                                     0xd61f0100,  // 80  br x8
                                     0x10fffe5e,  // 84  adr x30, .-56
                                     0x14001000,  // 88  b .+0x4000
                                 }),
                                 .frame_bytes = 32,
                                 .prologue_bytes = 16});
    /// Its frame has 8 KiB, and its loop has a safepoint but no end.
    uint64_t large = jvm.compile({jvm.method("A", "large"),
                                  a64({
                                      0xa9bf7bfd,  //  0  stp x29, x30, [sp, #-16]!
                                      0xd283fe08,  //  4  mov x8, #0x1ff0
                                      0xcb2863ff,  //  8  sub sp, sp, x8
                                      0xa9bf07e0,  // 12  stp x0, x1, [sp, #-16]!
                                      0xa8c107e0,  // 16  ldp x0, x1, [sp], #16
                                      0xb940011f,  // 20  ldr wzr, [x8]
                                      0x17fffffd,  // 24  b .-12
                                  }),
                                  8192,
                                  {{20}}});
    /// Its frame has four words. It pops two more, and then runs long through `add w17, w8, #1092`.
    uint64_t lengthy = jvm.compile({jvm.method("A", "lengthy"),
                                    a64({0xa8c107e0}) +  // ldp x0, x1, [sp], #16
                                        std::string(4 * (unwind::few_steps + 1), '\x11') +
                                        a64({
                                            0xa9417bfd,  // ldp x29, x30, [sp, #16]
                                            0x910083ff,  // add sp, sp, #32
                                            0xd65f03c0,  // ret
                                        }),
                                    32});
    /// Its frame has four words. It pushes two more around its second call.
    uint64_t jni_wrapper = jvm.compile({jni,
                                        a64({
                                            0xd63f0100,  //  0  blr x8
                                            0xa9bf07e0,  //  4  stp x0, x1, [sp, #-16]!
                                            0xd63f0100,  //  8  blr x8
                                            0xa8c107e0,  // 12  ldp x0, x1, [sp], #16
                                            0x910003bf,  // 16  mov sp, x29
                                            0xa8c17bfd,  // 20  ldp x29, x30, [sp], #16
                                            0xd65f03c0,  // 24  ret
                                        }),
                                        32},
                                       "native nmethod");
    /// A load of the target, and a jump there.
    std::string jump_on = a64({0xf9400188, 0xd61f0100});
    uint64_t vtable = jvm.stub("vtable chunks", jump_on);
    uint64_t linker = jvm.compile({jvm.method("A", "linkToStatic", 0), jump_on}, "native nmethod");
    /// On the way to the interpreter, it may first have the call patched.
    uint64_t adapter = jvm.stub("I2C/C2I adapters",
                                a64({
                                    0xa9bf7bfd,  //  0  stp x29, x30, [sp, #-16]!
                                    0x910003fd,  //  4  mov x29, sp
                                    0xd63f0100,  //  8  blr x8
                                    0x910003bf,  // 12  mov sp, x29
                                    0xa8c17bfd,  // 16  ldp x29, x30, [sp], #16
                                    0x910003f3,  // 20  mov x19, sp
                                    0xd10043ff,  // 24  sub sp, sp, #16
                                    0x910003f4,  // 28  mov x20, sp
                                    0xd61f0100,  // 32  br x8
                                }));
    /// At +0 a digest that saves vectors, at +24 the way to an exception handler, at +44 a stub that never
    /// returns, and at +60 the barrier.
    uint64_t intrinsics = jvm.stub("StubRoutines (2)",
                                   a64({
                                       0xd10083ff,  //  0  sub sp, sp, #32
                                       0x928003e8,  //  4  mov x8, #-32
                                       0x0c882fe0,  //  8  st1 {v0.1d-v3.1d}, [sp], x8
                                       0x0cdf2fe0,  // 12  ld1 {v0.1d-v3.1d}, [sp], #32
                                       0x910083ff,  // 16  add sp, sp, #32
                                       0xd65f03c0,  // 20  ret
                                       0xaa1e03f3,  // 24  mov x19, x30
                                       0xd63f0100,  // 28  blr x8
                                       0xaa1303e3,  // 32  mov x3, x19
                                       0xaa0003f3,  // 36  mov x19, x0
                                       0xd61f0260,  // 40  br x19
                                       0xa9bf7bfd,  // 44  stp x29, x30, [sp, #-16]!
                                       0x910003fd,  // 48  mov x29, sp
                                       0xd63f0100,  // 52  blr x8
                                       0xd4200000,  // 56  brk #0
                                       0xd4200000,  // 60  brk #0
                                   }));
    /// As C2 makes them up to JDK 23.
    uint64_t runtime_stub = jvm.stub("_new_instance_Java",
                                     a64({
                                         0x10000069,  //  0  adr x9, .+12
                                         0xa9bf27ff,  //  4  stp xzr, x9, [sp, #-16]!
                                         0xd63f0100,  //  8  blr x8
                                         0x910043ff,  // 12  add sp, sp, #16
                                         0xa9407bfd,  // 16  ldp x29, x30, [sp]
                                         0x910043ff,  // 20  add sp, sp, #16
                                         0xd65f03c0,  // 24  ret
                                     }),
                                     16);
    /// As on JDK 8.
    uint64_t exception_stub = jvm.stub("handle_exception_from_callee Runtime1 stub",
                                       a64({
                                           0xa8c17bfd,  //  0  ldp x29, x30, [sp], #16
                                           0x34000048,  //  4  cbz w8, .+8
                                           0x910003bf,  //  8  mov sp, x29
                                           0xd65f03c0,  // 12  ret
                                       }),
                                       16);
    uint64_t safepoint = jvm.stub("SafepointBlob",
                                  a64({
                                      0xa9bf7bfd,  //  0  stp x29, x30, [sp, #-16]!
                                      0x910003fd,  //  4  mov x29, sp
                                      0xf90007b4,  //  8  str x20, [x29, #8]
                                      0xd63f0100,  // 12  blr x8
                                      0xf90007b4,  // 16  str x20, [x29, #8]
                                      0xa8c17bfd,  // 20  ldp x29, x30, [sp], #16
                                      0xd65f03c0,  // 24  ret
                                  }),
                                  16);
    /// Its frame has four words, and its entry has been replaced by a trap.
    uint64_t closed = jvm.compile({jvm.method("A", "closed"), a64({0xd4bbd5a1, 0}), 32});
    std::vector<uint64_t> codelets = jvm.interpreter(
        {{"invoke return entry points", a64({
                                            0xd503201f,  //  0  nop
                                            0xd503201f,  //  4  nop
                                        })},
         {"method entry point (kind = zerolocals)", a64({
                                                        0x927ced1f,  //  0  and sp, x8, #-16
                                                        0xa9ba5be8,  //  4  stp x8, x22, [sp, #-96]!
                                                        0xa90333ff,  //  8  stp xzr, x12, [sp, #48]
                                                        0xa9057bfd,  // 12  stp x29, x30, [sp, #80]
                                                        0x910143fd,  // 16  add x29, sp, #80
                                                        0xd503201f,  // 20  nop
                                                        0xa9044fff,  // 24  stp xzr, x19, [sp, #64]
                                                        0xd61f0120,  // 28  br x9
                                                    })},
         {"method entry point (kind = java_lang_math_sin)", a64({
                                                                0x9100027f,  //  0  mov sp, x19
                                                                0xaa1e03f7,  //  4  mov x23, x30
                                                                0xd63f0100,  //  8  blr x8
                                                                0xd61f02e0,  // 12  br x23
                                                            })},
         {"getfield", a64({
                          0xa9bf7bfd,  //  0  stp x29, x30, [sp, #-16]!
                          0x910003fd,  //  4  mov x29, sp
                          0xd63f0100,  //  8  blr x8
                          0x910003bf,  // 12  mov sp, x29
                          0xa8c17bfd,  // 16  ldp x29, x30, [sp], #16
                          0xd61f0120,  // 20  br x9
                      })},
         {"return", a64({
                        0xf85f83b4,  //  0  ldur x20, [x29, #-8]
                        0x910003bf,  //  4  mov sp, x29
                        0xa8c17bfd,  //  8  ldp x29, x30, [sp], #16
                        0x927cee9f,  // 12  and sp, x20, #-16
                        0xd65f03c0,  // 16  ret
                        0xd61f0120,  // 20  br x9
                    })}});
    uint64_t return_entry = codelets[0] + 4;
    uint64_t method_entry = codelets[1];
    uint64_t math_entry = codelets[2];
    uint64_t with_barrier = codelets[3];
    uint64_t method_exit = codelets[4];

    /// A virtual thread's oldest frame, of four words.
    uint64_t enter = jvm.compile({jvm.method("jdk/internal/vm/Continuation", "enter"), one_call, 32, {{4}}});
    /// Its carrier's newest, which is alike.
    uint64_t run = jvm.compile({jvm.method("jdk/internal/vm/Continuation", "run"), one_call, 32, {{4}}});

    Arm64Library library;
    int address_bits = 48;

    arm64::Walker walker(unwind::CodeMap& code) const { return arm64::Walker{code, address_bits}; }

    /// For made-up stacks: the addresses that they may hold, and the registers that the rules read.
    std::vector<uint64_t> places() const {
        using Library = Arm64Library;
        return {call_stub,
                outer + 4,
                outer + 20,
                leaf,
                leaf + 24,
                leaf + 56,
                large,
                jni_wrapper + 4,
                vtable,
                linker,
                adapter,
                intrinsics,
                intrinsics + 32,
                intrinsics + 60,
                runtime_stub + 12,
                exception_stub,
                safepoint,
                closed,
                Library::tail_call,
                return_entry,
                method_entry,
                math_entry,
                with_barrier + 12,
                method_exit,
                run + 4,
                slow,
                jni,
                Library::thread_start,
                Library::outer_function + 12,
                Library::function + 12,
                Library::system_call + 4,
                Library::allocating + 12,
                Library::signal_return,
                Library::linkage,
                Library::bare_function + 12,
                Library::endless + 4,
                Library::musl_thread_start,
                0};
    }
    static constexpr std::array used_registers{0, 3, 8, 12, 19, 20, 22, 23, 30};
};

}  // namespace perf_java::test
