#include "profile/doing.h"

#include "profile/call_sites.h"
#include "profile/filter.h"
#include "tests/tracks/written_stacks.h"

namespace perf_java::test {
namespace {

Doing doing_of(const std::string& stack, RunState state = RunState::waiting) {
    Profile wall = empty_track("wall");
    add_wait(wall, stack, 0s, 1s, 1, state);
    return sample_doings(wall).front();
}

TEST(Doing, IsReadFromAWaitsStack) {
    const std::string pool = "java.lang.Thread.run;java.util.concurrent.ThreadPoolExecutor.runWorker;";
    const std::string locks = "java.util.concurrent.locks.";
    const std::pair<std::string, Doing> cases[] = {
        {"jvm:ConcurrentGCThread::run;jvm:Monitor::wait;c:futex", Doing::idle},
        {"java.lang.ref.Finalizer$FinalizerThread.run;java.lang.ref.ReferenceQueue.remove", Doing::idle},
        {pool + "java.util.concurrent.ThreadPoolExecutor.getTask;" + locks +
             "ReentrantLock.lockInterruptibly",
         Doing::idle},
        {"org.apache.tomcat.util.threads.ThreadPoolExecutor.getTask;org.apache.tomcat.TaskQueue.poll",
         Doing::idle},
        {"Shop.main;org.apache.catalina.core.StandardServer.await;java.lang.Thread.sleep", Doing::idle},
        {"java.lang.Thread.run;Shop$$Lambda.run;Shop.lambda$main$0;java.util.concurrent.ArrayBlockingQueue."
         "take",
         Doing::idle},
        {"org.apache.kafka.Sender.run;org.apache.kafka.Client.poll;sun.nio.ch.SelectorImpl.select",
         Doing::idle},
        {"Shop.main;java.lang.Thread.join;java.lang.Object.wait", Doing::idle},
        {pool + "Shop.lambda$get$0;java.lang.Thread.sleep", Doing::waiting},
        {"java.lang.VirtualThread.run;Shop.lambda$get$0;java.lang.Thread.sleep", Doing::waiting},
        {"Shop.main;Shop.tax;java.lang.Thread.sleep", Doing::waiting},
        {"Shop.main;java.net.Socket$SocketInputStream.read", Doing::waiting},
        {"[truncated];java.lang.Thread.sleep", Doing::waiting},
        {pool + "org.apache.catalina.Valve.invoke;org.apache.commons.pool2.LinkedBlockingDeque.takeFirst;" +
             locks + "LockSupport.park",
         Doing::waiting},
        {"org.eclipse.jetty.Runner.run;org.apache.commons.Pool.borrow;java.util.concurrent."
         "LinkedBlockingDeque.takeFirst",
         Doing::waiting},
        {"Shop.main;java.util.concurrent.FutureTask.get;" + locks + "LockSupport.park", Doing::waiting},
        {"Shop.main;java.util.concurrent.ArrayBlockingQueue.put;" + locks +
             "AbstractQueuedSynchronizer$ConditionObject.await",
         Doing::waiting},
        {"Shop.main;java.lang.ProcessImpl.waitFor;java.lang.Object.wait", Doing::waiting},
        {"[truncated];c:main;jvm:JLI_Launch;jvm:ContinueInNewThread0;c:pthread_join", Doing::idle},
        {"[no stack sampled]", Doing::waiting},
        {"c:main;c:read", Doing::waiting},
        {"Shop.get;Shop.stop;java.util.concurrent.CountDownLatch.await;" + locks +
             "AbstractQueuedSynchronizer.acquire",
         Doing::waiting},
        {"Shop.get;Shop.order;com.zaxxer.hikari.Bag.borrow;java.util.concurrent.SynchronousQueue.poll",
         Doing::waiting},
        {"Shop.main;" + locks + "ReentrantLock.lock;" + locks + "LockSupport.park", Doing::blocked},
        {"Shop.get;" + locks + "ReentrantReadWriteLock$ReadLock.lock", Doing::blocked},
        {"Shop.get;" + locks + "StampedLock.writeLock", Doing::blocked},
        {"Shop.get;java.util.concurrent.Semaphore.acquire", Doing::blocked},
        {"Shop.get;jvm:InterpreterRuntime::monitorenter;c:futex", Doing::blocked},
    };
    for (const auto& [stack, doing] : cases) {
        EXPECT_EQ(doing_of(stack), doing) << stack;
    }
}

TEST(Doing, FollowsTheStateAndOtherwiseTheLeaf) {
    EXPECT_EQ(doing_of("Shop.a;Shop.b;java.lang.Thread.sleep", RunState::running), Doing::running);
    EXPECT_EQ(doing_of("Shop.a;Shop.b", RunState::ready), Doing::running);
    EXPECT_EQ(doing_of("Shop.a;Shop.b", RunState::unknown), Doing::running);
    EXPECT_EQ(doing_of("Shop.a;Shop.b;c:pthread_cond_wait", RunState::unknown), Doing::waiting);
}

TEST(Doing, KnowsAMapsSpelling) {
    Profile wall = empty_track("wall");
    const StackId task = stack_of(wall, "Shop.a;Shop.b");
    for (const char* name :
         {"Ljava/util/concurrent/Semaphore;::acquire", "java/util/concurrent/Semaphore.acquire",
          "java.util.concurrent.Semaphore::acquire(I)V"}) {
        wall.add(
            {wall.push(task, wall.intern_frame(name, FrameKind::compiled)), 0, {}, {}, RunState::waiting}, 1);
    }
    EXPECT_THAT(sample_doings(wall), testing::Each(Doing::blocked));
}

TEST(Doing, SurvivesTheFoldingOfItsFrames) {
    const Profile wall = incident()[1];
    EXPECT_EQ(sample_doings(*filtered(wall, {.fold = {"^java", "futex"}})), sample_doings(wall));
}

TEST(CallSites, AreTheLastFramesOutsideTheJdk) {
    const auto site_of = [](const std::string& text) {
        const StackTables tables;
        const StackId stack = stack_of(tables, text);
        const CallSite call = call_sites(tables)[stack];
        return join({std::string{call.from ? tables.name(*call.from) : ""},
                     std::string{call.site ? tables.name(*call.site) : ""}, std::string{call.what}},
                    "|");
    };
    EXPECT_EQ(site_of("Shop.tax;Shop.nap;Shop.nap;java.lang.Thread.sleep;jvm:JVM_Sleep"),
              "Shop.tax|Shop.nap|java.lang.Thread.sleep");
    EXPECT_EQ(site_of("Shop.order;com.zaxxer.Pool.get;com.zaxxer.Bag.borrow;java.util.Queue.poll"),
              "Shop.order|com.zaxxer.Bag.borrow|java.util.Queue.poll");
    EXPECT_EQ(site_of("Shop.list;java.util.ArrayList.add;class:java.lang.Object[]"),
              "|Shop.list|java.lang.Object[]");
    EXPECT_EQ(site_of("Shop.stock;jvm:InterpreterRuntime::monitorenter;jvm:os::park"),
              "|Shop.stock|a monitor");
    EXPECT_EQ(site_of("Shop.text;java.lang.String.trim;jvm:SafepointSynchronize::block;jvm:os::park"),
              "|Shop.text|a pause of the JVM");
    EXPECT_EQ(site_of("Shop.main;java.util.List.forEach;Shop$$Lambda.accept"),
              "|Shop.main|java.util.List.forEach");
    EXPECT_EQ(site_of("com.sun.tools.javac.Main.main"), "|com.sun.tools.javac.Main.main|");
    EXPECT_EQ(site_of("jvm:Compile::Compile;jvm:os::malloc;c:malloc"), "||Compile::Compile");
}

}  // namespace
}  // namespace perf_java::test
