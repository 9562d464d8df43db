#include "tests/end_to_end/record/scoring.h"
#include "tests/support/needs.h"

namespace perf_java::test {

namespace {

/// Of the samples of these threads, 99.8% must reach their root.
void expect_whole(const Workload& jvm, const std::string& threads) {
    const Folded stacks =
        stacks_of_jvm(jvm.pid(), {sampler_from_outside(), "--threads", "--thread", threads}, 6);
    fmt::print("{} samples, {} cut, {} with an unnamed method\n", stacks.total(), stacks.count("[truncated]"),
               stacks.count("[unknown Java"));
    EXPECT_GT(stacks.total(), 1000);
    EXPECT_LE(stacks.count("[truncated]"), 0.002 * stacks.total());
    EXPECT_LE(stacks.count("[unknown Java"), 0.02 * stacks.total());
}

TEST(OtherLanguages, ClojureHasWholeStacks) {
    NEED_JDK(25);
    constexpr const char* script = R"((println "ready")
        (doseq [round (range)]
          (->> (range 3000) (map #(hash-map :key (mod (* % round) 97) :text (str "item " %))) (group-by :key)
               (map (fn [[key rows]] [key (count (sort (map :text rows)))])) (into (sorted-map)) pr-str read-string)
          (eval `(+ ~round 1))))";
    expect_whole(
        Workload{*find_jdk(25), {"-cp", "/usr/share/java/clojure.jar", "clojure.main", "-e", script}},
        "^main$");
}

TEST(OtherLanguages, GroovyHasWholeStacks) {
    NEED_JDK(11);
    constexpr const char* script = R"(println 'ready'
        for (round = 0; ; round++) {
            def rows = (1..500).collect { [name: "item ${it * round % 97}".toString(), price: it / 4] }
            rows.groupBy { it.name }.collectEntries { name, group -> [name, group.sum { it.price }] }.sort().toString()
            Eval.me("$round + 1")
        })";
    expect_whole(Workload{*find_jdk(11),
                          {"-cp", "/usr/share/java/groovy-all.jar:/usr/share/java/commons-cli.jar",
                           "groovy.ui.GroovyMain", "-e", script}},
                 "^main$");
}

TEST(OtherLanguages, JythonHasWholeStacks) {
    constexpr const char* script = R"(
import json, re, sys
print('ready')
sys.stdout.flush()
while True:
    rows = [{'name': 'item %d' % (i * i % 97), 'price': i / 4.0} for i in range(300)]
    json.loads(re.sub(r'item (\d+)', lambda found: found.group(1), json.dumps(sorted(rows, key=str))))
    eval('len(rows) + 1')
)";
    expect_whole(Workload{default_jdk(),
                          {"-Dpython.home=/usr/share/jython", "-Dpython.cachedir.skip=true", "-cp",
                           "/usr/share/java/jython.jar", "org.python.util.jython", "-S", "-B", "-c", script}},
                 "^(main|MainThread)$");
}

TEST(Tomcat, HasWholeStacksWhileAnAgentRetransformsIt) {
    const TempFolder folder;
    const Workload jvm{default_jdk(),
                       {"-javaagent:" + in_build_folder("tests/redefined.jar") + "=org.apache.", "-cp",
                        "/usr/share/java/tomcat10-embed-core.jar:/usr/share/java/jakarta-annotation-api.jar",
                        source_of("Storefront"), folder.path()}};
    expect_whole(jvm, "^http-");
}

}  // namespace

}  // namespace perf_java::test
