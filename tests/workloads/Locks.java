import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.AbstractQueuedSynchronizer;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;

/**
 * Waits for every kind of lock, and prints how long. Runs one job for each line of stdin, and prints
 * "JOB done" after each. A job that ends with " virtual" uses virtual threads.
 *
 * <p>java Locks
 */
public final class Locks {
    private static final long HOLD_MILLIS = 200;
    private static final ReentrantLock NEVER_FREE = new ReentrantLock();
    private static final Semaphore SERVICE = new Semaphore(0);
    private static final List<Thread> QUEUED = new ArrayList<>();
    private static boolean isVirtual;
    private static volatile Object sink;

    private interface Action {
        void run() throws Exception;
    }

    /** Runs an action while it holds a lock. */
    private interface Guard {
        void hold(Action action) throws Exception;
    }

    private static final class Gate {}

    /** An application's own lock. */
    private static final class Turnstile {
        final Sync sync = new Sync();

        static final class Sync extends AbstractQueuedSynchronizer {
            @Override
            protected boolean tryAcquire(int ignored) {
                return compareAndSetState(0, 1);
            }

            @Override
            protected boolean tryRelease(int ignored) {
                setState(0);
                return true;
            }
        }
    }

    /** A queue at which a pool's thread has to wait for a lock. */
    private static final class GuardedQueue extends LinkedBlockingQueue<Runnable> {
        final ReentrantLock lock = new ReentrantLock();

        @Override
        public Runnable take() throws InterruptedException {
            lock.lock();
            lock.unlock();
            return super.take();
        }
    }

    public static void main(String[] args) throws Exception {
        NEVER_FREE.lock();
        System.out.println("ready");
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        for (String job; (job = in.readLine()) != null; ) {
            isVirtual = job.endsWith(" virtual");
            run(job.split(" ")[0]);
            System.out.println(job.concat(" done"));
        }
    }

    static void run(String job) throws Exception {
        switch (job) {
            case "each":
                waitForEach();
                break;
            case "idle":
                idle();
                break;
            case "wake":
                wakeInVain();
                break;
            case "timeout":
                start("impatient", Locks::giveUpThrice).join();
                break;
            case "park":
                parkWithAPermit();
                break;
            case "stick":
                stick();
                break;
            case "queue":
                queue();
                break;
            case "pile":
                pileUp();
                break;
            case "serve":
                serve();
                break;
            case "pause":
                Thread.sleep(HOLD_MILLIS);
                break;
            case "flood":
                flood();
                break;
            case "bustle":
                bustle();
                break;
            default:
                throw new IllegalArgumentException(job);
        }
    }

    static Guard guardOf(Action acquire, Action release) {
        return action -> {
            acquire.run();
            try {
                action.run();
            } finally {
                release.run();
            }
        };
    }

    static Guard guardOf(Lock lock) {
        return guardOf(lock::lock, lock::unlock);
    }

    static Guard monitor() {
        Gate gate = new Gate();
        return action -> {
            synchronized (gate) {
                action.run();
            }
        };
    }

    static void waitForEach() throws Exception {
        Guard monitor = monitor();
        Guard reentrant = guardOf(new ReentrantLock());
        Guard fair = guardOf(new ReentrantLock(true));
        Semaphore permits = new Semaphore(1);
        Guard semaphore = guardOf(permits::acquire, permits::release);
        Turnstile turnstile = new Turnstile();
        Guard own = guardOf(() -> turnstile.sync.acquire(1), () -> turnstile.sync.release(1));
        ReentrantReadWriteLock read = new ReentrantReadWriteLock();
        ReentrantReadWriteLock written = new ReentrantReadWriteLock();
        StampedLock stampedRead = new StampedLock();
        StampedLock stampedWritten = new StampedLock();
        Thread[] holders = {
            contend("monitor", monitor, monitor),
            contend("reentrant", reentrant, reentrant),
            contend("fair", fair, fair),
            contend("semaphore", semaphore, semaphore),
            contend("own", own, own),
            contend("reader", guardOf(read.writeLock()), guardOf(read.readLock())),
            contend("writer", guardOf(written.readLock()), guardOf(written.writeLock())),
            contend("stamped-reader", guardOf(stampedRead.asWriteLock()), guardOf(stampedRead.asReadLock())),
            contend("stamped-writer", guardOf(stampedWritten.asReadLock()), guardOf(stampedWritten.asWriteLock())),
        };
        for (Thread holder : holders) {
            holder.join();
        }
    }

    /** A thread of this name waits at least for HOLD_MILLIS, and at most for the time that it prints. */
    static Thread contend(String name, Guard holder, Guard waiter) {
        return startPlatform("holder", () -> {
            Thread[] thread = new Thread[1];
            AtomicLong waited = new AtomicLong();
            Action entered = () -> waited.addAndGet(System.nanoTime());
            holder.hold(() -> {
                thread[0] = start(name, () -> {
                    waited.set(-System.nanoTime());
                    waiter.hold(entered);
                });
                while (waited.get() == 0 || !isWaiting(thread[0], name.equals("monitor"))) {
                    Thread.sleep(1);
                }
                Thread.sleep(HOLD_MILLIS);
            });
            thread[0].join();
            System.out.println("[" + name + "] waited " + waited);
        });
    }

    static boolean isWaiting(Thread thread, boolean forMonitor) {
        return thread.getState() == (forMonitor ? Thread.State.BLOCKED : Thread.State.WAITING);
    }

    static Thread parked(Thread thread) throws InterruptedException {
        while (!isWaiting(thread, false)) {
            Thread.sleep(1);
        }
        return thread;
    }

    /** Parks in every way that is no contention. */
    static void idle() throws Exception {
        CountDownLatch latch = new CountDownLatch(1);
        CompletableFuture<String> future = new CompletableFuture<>();
        Thread[] threads = {parked(start("idle", latch::await)), parked(start("idle", future::get)),
            start("idle", () -> LockSupport.parkNanos(1_000_000))};
        latch.countDown();
        future.complete("");
        for (Thread thread : threads) {
            thread.join();
        }

        ReentrantLock lock = new ReentrantLock();
        Condition condition = lock.newCondition();
        Thread awaiting = parked(start("idle", () -> guardOf(lock).hold(condition::await)));
        guardOf(lock).hold(() -> {
            condition.signal();
            LockSupport.unpark(awaiting);
            awaitBlocker(awaiting, "Sync");
        });
        awaiting.join();

        GuardedQueue queue = new GuardedQueue();
        Thread[] worker = new Thread[1];
        ExecutorService pool = new ThreadPoolExecutor(1, 1, 0, TimeUnit.SECONDS, queue, job -> {
            worker[0] = new Thread(job, "idle");
            worker[0].setDaemon(true);
            return worker[0];
        });
        guardOf(queue.lock).hold(() -> {
            pool.execute(() -> {});
            awaitBlocker(worker[0], "Sync");
        });
        awaitBlocker(worker[0], "ConditionObject");
    }

    static void awaitBlocker(Thread thread, String part) throws InterruptedException {
        for (Object blocker; (blocker = LockSupport.getBlocker(thread)) == null
                || !blocker.getClass().getName().endsWith(part) || !isWaiting(thread, false); ) {
            Thread.sleep(1);
        }
    }

    /** One wait of many parks, as when others take the lock first. */
    static void wakeInVain() throws Exception {
        for (Lock lock : new Lock[] {new ReentrantLock(), new ReentrantReadWriteLock().writeLock(),
                 new StampedLock().asWriteLock()}) {
            lock.lock();
            Thread thread = parked(start("woken", () -> guardOf(lock).hold(() -> {})));
            for (int i = 0; i < 10; i++) {
                LockSupport.unpark(thread);
                Thread.sleep(2);
            }
            lock.unlock();
            thread.join();
        }
    }

    static void giveUpThrice() throws InterruptedException {
        for (int i = 0; i < 3; i++) {
            // The first park then returns at once.
            LockSupport.unpark(Thread.currentThread());
            NEVER_FREE.tryLock(150, TimeUnit.MILLISECONDS);
        }
    }

    /** Spends most of its time in whatever watches parks. */
    static void parkWithAPermit() {
        Condition blocker = NEVER_FREE.newCondition();
        for (int i = 0; i < 300_000; i++) {
            LockSupport.unpark(Thread.currentThread());
            LockSupport.park(blocker);
        }
    }

    /** Leaves a thread that has waited at least for HOLD_MILLIS, and goes on for ever. */
    static void stick() throws Exception {
        Thread thread = parked(start("stuck on a lock for good", () -> {
            sink = new byte[8 << 20];
            NEVER_FREE.lock();
        }));
        Thread.sleep(HOLD_MILLIS);
        System.out.println("stuck is " + thread.getId());
    }

    /** Leaves threads that wait for a monitor and for a lock until the job "serve", and one that was notified. */
    static void queue() throws Exception {
        Gate gate = new Gate();
        Thread notified = start("notified", () -> {
            synchronized (gate) {
                gate.wait();
            }
        });
        awaitState(notified, Thread.State.WAITING);
        QUEUED.add(parked(start("queued", () -> {
            synchronized (gate) {
                gate.notify();
                SERVICE.acquire();
            }
        })));
        QUEUED.add(start("queued", () -> {
            synchronized (gate) {
                sink = gate;
            }
        }));
        awaitState(QUEUED.get(1), Thread.State.BLOCKED);
    }

    /** Leaves more threads waiting than the agent takes stacks of at once. */
    static void pileUp() throws Exception {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 1500; i++) {
            threads.add(start("piled up", NEVER_FREE::lock));
        }
        for (Thread thread : threads) {
            awaitState(thread, Thread.State.WAITING);
        }
    }

    static void awaitState(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) {
            Thread.sleep(1);
        }
    }

    static void serve() throws InterruptedException {
        SERVICE.release();
        for (Thread thread : QUEUED) {
            thread.join();
        }
    }

    /** Tens of thousands of short waits, and amid them one that never ends. */
    static void flood() throws Exception {
        List<Thread> threads = new ArrayList<>();
        AtomicLong[] waited = {new AtomicLong(), new AtomicLong()};
        AtomicLong[] turns = {new AtomicLong(), new AtomicLong()};
        Guard[] guards = {guardOf(new ReentrantLock(true)), monitor()};
        for (int i = 0; i < 32; i++) {
            int kind = isVirtual ? 0 : i % 2;
            threads.add(start("flood", () -> {
                while (turns[kind].get() < 10_000) {
                    long start = System.nanoTime();
                    guards[kind].hold(() -> {
                        waited[kind].addAndGet(System.nanoTime() - start);
                        turns[kind].incrementAndGet();
                        LockSupport.parkNanos(50_000);
                    });
                }
            }));
        }
        while (turns[0].get() < 5_000) {
            Thread.sleep(1);
        }
        stick();
        for (Thread thread : threads) {
            thread.join();
        }
        System.out.println("[fair] waited " + waited[0] + " in turns " + turns[0] + " [monitor] waited " + waited[1]);
    }

    /** Waits, allocates and starts threads without end. */
    static void bustle() {
        for (Guard guard : new Guard[] {guardOf(new ReentrantLock()), monitor()}) {
            // Thread.join would leave a monitor for each thread, which the JVM frees only now and then.
            Semaphore done = new Semaphore(0);
            Action work = () -> {
                guard.hold(() -> {
                    sink = new byte[20_000];
                    LockSupport.parkNanos(200_000);
                });
                done.release();
            };
            startPlatform("bustle", () -> {
                while (true) {
                    startPlatform("one", work);
                    start("two", work);
                    start("three", work);
                    done.acquire(3);
                }
            });
        }
    }

    static Runnable unchecked(Action action) {
        return () -> {
            try {
                action.run();
            } catch (Exception error) {
                throw new IllegalStateException(error);
            }
        };
    }

    static Thread startPlatform(String name, Action action) {
        Thread thread = new Thread(unchecked(action), name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static Thread start(String name, Action action) throws ReflectiveOperationException {
        if (!isVirtual) {
            return startPlatform(name, action);
        }
        Class<?> type = Class.forName("java.lang.Thread$Builder");
        Object builder = type.getMethod("name", String.class).invoke(Thread.class.getMethod("ofVirtual").invoke(null), name);
        return (Thread) type.getMethod("start", Runnable.class).invoke(builder, unchecked(action));
    }
}
