// Names that other tools get wrong, and files that only look like stacks.

#include "tests/text/commands.h"

namespace perf_java::test {

namespace {

std::string sample_in(const std::string& symbol) {
    return "java 7 1.000000: 1 cycles:\n\t1000 " + symbol + "+0x1 (/tmp/perf-7.map)\n\n";
}

TEST(Names, OfKotlinKeepTheirParenthesesInEveryKindOfMap) {
    for (const char* symbol :
         {"Lex/T;::reads (all) in turn", "Lex/T;::reads (all) in turn(I)V(T.kt:3)_[j]",
          "ex.T::reads (all) in turn()Lex/T$a (b)$1;", "void ex.T.reads (all) in turn(int)"}) {
        EXPECT_EQ(folded_report(sample_in(symbol)), "ex.T.reads (all) in turn 1\n") << symbol;
    }
    EXPECT_EQ(folded_report(sample_in("Lex/T$reads (all)$1;::invoke in Lex/T;::reads (all) in turn")),
              "ex.T.reads (all) in turn;ex.T$reads (all)$1.invoke 1\n");
    EXPECT_EQ(output_of({"stackcollapse"},
                        sample_in("Lex/T;::reads (none)") + sample_in("Lex/T;::reads (all)(I)V")),
              "java;ex/T:::reads (all) 1\njava;ex/T:::reads (none) 1\n");
}

TEST(Names, LoseADescriptorThatTheMapCutShort) {
    for (const char* symbol : {"Lex/T;.read(Ljava/lang/Object;)Lio/nett", "Lex/T;::read(I[Ljava/la"}) {
        EXPECT_EQ(folded_report(sample_in(symbol)), "ex.T.read 1\n") << symbol;
    }
}

TEST(Names, InTheJdksOwnMapKeepTheirEmoji) {
    const std::string sample = sample_in("void ex.T.smile\xed\xa0\xbd\xed\xb8\x80()");
    EXPECT_EQ(folded_report(sample), "ex.T.smile😀 1\n");
    EXPECT_EQ(output_of({"stackcollapse"}, sample), "java;void ex.T.smile😀 1\n");
}

TEST(Names, OfGeneratedClassesLoseTheirCountersUnlessRaw) {
    const std::pair<std::string, std::string> names[] = {
        {"jdk.proxy2.$Proxy17.run", "jdk.proxy.$Proxy.run"},
        {"com.sun.proxy.$Proxy0.run", "com.sun.proxy.$Proxy.run"},
        {"sun.reflect.GeneratedMethodAccessor12.invoke", "sun.reflect.GeneratedMethodAccessor.invoke"},
        {"a.GeneratedSerializationConstructorAccessor3.newInstance",
         "a.GeneratedSerializationConstructorAccessor.newInstance"},
        {"a.Cart$$EnhancerBySpringCGLIB$$1a2b3c4d.CGLIB$total$3",
         "a.Cart$$EnhancerBySpringCGLIB.CGLIB$total"},
        {"a.Cart$$EnhancerByCGLIB$$9f$$FastClassByCGLIB$$77_2.invoke",
         "a.Cart$$EnhancerByCGLIB$$FastClassByCGLIB.invoke"},
        {"a.Cart$$SpringCGLIB$$0.total", "a.Cart$$SpringCGLIB.total"},
        {"a.Cart$$SpringCGLIB$$FastClass$$1.invoke", "a.Cart$$SpringCGLIB$$FastClass.invoke"},
        {"a.Cart$$EnhancerByGuice$$4711.total", "a.Cart$$EnhancerByGuice.total"},
        {"a.Cart$ByteBuddy$x7Qm2LpA$auxiliary$Zk81bNq0.call", "a.Cart$ByteBuddy$auxiliary.call"},
        {"a.Cart$MockitoMock$1234567890.total$accessor$aB3dE5fG", "a.Cart$MockitoMock.total$accessor"},
        {"a.Cart$HibernateProxy$8fTq0aZx.total", "a.Cart$HibernateProxy.total"},
        {"a.Cart_$$_jvst3c1_4.total", "a.Cart_$$_jvst.total"},
    };
    for (const auto& [raw, tidy] : names) {
        EXPECT_EQ(folded_report(raw + " 1\n"), tidy + " 1\n");
        EXPECT_EQ(folded_report(raw + " 1\n", {"--raw-names"}), raw + " 1\n");
        const size_t dot = raw.rfind('.');
        EXPECT_EQ(folded_report(
                      sample_in("L" + replaced(raw.substr(0, dot), ".", "/") + ";::" + raw.substr(dot + 1))),
                  tidy + " 1\n");
    }
    const std::string own =
        "a.Http2Proxy1.run;a.Cart$1.lambda$total$0;a.Cart$Proxy2Pool.get;a.ByteBuddy$Builder.make;"
        "0x7f0012345678 1\n";
    EXPECT_EQ(folded_report(own), own);
}

TEST(Overloads, InAMapWithSignaturesAreApartInEveryOutput) {
    const InputFiles files;
    const std::string one = sample_in("LF;::f(I)V(F.java:3)") + sample_in("LF;::g()V(F.java:5)");
    const std::string both = one + sample_in("LF;::f(J)V(F.java:3)");
    EXPECT_EQ(folded_report(both), "F.f(I)V 1\nF.f(J)V 1\nF.g 1\n");
    EXPECT_EQ(folded_report(both, {"--include", R"(f\(J)"}), "F.f(J)V 1\n");
    for (const char* format : {"text", "svg", "speedscope"}) {
        EXPECT_THAT(output_of({"report", "--format", format}, both),
                    AllOf(HasSubstr("F.f(I)V"), HasSubstr("F.f(J)V")));
    }
    EXPECT_EQ(output_of({"diff", "--no-normalize", "--format=folded", files.add("one", one),
                         files.add("both", both)}),
              "F.f(I)V 1 1\nF.f(J)V 0 1\nF.g 1 1\n");

    output_of({"report", "-o", files / "x.pb.gz"}, both);
    EXPECT_EQ(folded_report("", {files / "x.pb.gz"}), folded_report(both));
    EXPECT_THAT(output_of({"report", "--view=lines", files / "x.pb.gz"}),
                AllOf(HasSubstr("F.java:3  F.f(J)V\n"), HasSubstr("F.java:5  F.g()V\n")));
}

TEST(OtherFormats, AreRefusedByNameThoughTheirLinesEndInNumbers) {
    const std::pair<std::string, const char*> cases[] = {
        {"--- contentionz 1 ---\nsampling period = 100\nms since reset = 5000\n", "pprof's legacy format"},
        {"\xef\xbb\xbf--- heapz 1 ---\r\nformat = java 8\r\n", "pprof's legacy format"},
        {"4242:\n2026-01-01 10:00:00\nFull thread dump OpenJDK 64-Bit Server VM 17\n", "a thread dump"},
        {" num     #instances         #bytes  class name\nTotal 10 400\n", "a class histogram"},
        {"# Samples: 4K\n# Overhead  Command  Symbol\n 50.00% java worker 1\n", "`perf report`"},
        {"# callgrind format\nevents: Ir\nfn=main\n16 20\n", "Callgrind"},
        {"[\n  {\"a\": 1},\n  2\n", "JSON"},
        {"Starting the shop\nListening on port 8080\nReady\nStopping\n", "Cannot tell the format"},
        {"a;b 1\n" + std::string(100, '\0') + ";c 2\n", "Cannot tell the format"},
    };
    for (const auto& [input, cause] : cases) {
        for (const char* command : {"report", "stackcollapse", "flamegraph"}) {
            EXPECT_THAT(refusal_of({command}, input), HasSubstr(cause));
        }
    }
}

TEST(Events, ThatAKeptProfileLacksAreRefused) {
    const TempFolder folder;
    output_of({"report", "-o", folder / "x.pb.gz"}, shop_text());
    EXPECT_EQ(folded_report("", {folder / "x.pb.gz", "-e", "cpu"}), folded_report(shop_text()));
    EXPECT_THAT(refusal_of({"report", folder / "x.pb.gz", "-e", "lock"}), HasSubstr("it has: cpu-clock"));
}

}  // namespace

}  // namespace perf_java::test
