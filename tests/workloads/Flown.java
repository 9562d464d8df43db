import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Paths;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import jdk.jfr.Recording;

/**
 * Does all that JFR has stacks for, while JFR records it in several chunks, and writes the recording.
 * With "stay" it prints "ready" and goes on recording.
 *
 * <p>java Flown FILE.jfr [stay]
 */
public final class Flown {
    private static final List<byte[]> KEPT = new ArrayList<>();
    private static final Object MONITOR = new Object();
    private static final ReentrantLock LOCK = new ReentrantLock();
    private static volatile long sink;

    public static void main(String[] args) throws Exception {
        Recording recording = new Recording();
        recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(10));
        recording.enable("jdk.NativeMethodSample").withPeriod(Duration.ofMillis(10));
        recording.enable("jdk.CPUTimeSample").with("throttle", "20ms").withStackTrace();
        recording.enable("jdk.OldObjectSample").with("cutoff", "0 ns").withStackTrace();
        for (String name : ("JavaMonitorEnter JavaMonitorWait ThreadPark ThreadSleep SocketRead SocketWrite FileRead "
                + "FileWrite FileForce VirtualThreadPinned GCPhasePause").split(" ")) {
            recording.enable("jdk." + name).withoutThreshold().with("throttle", "off").withStackTrace();
        }
        recording.enable("jdk.ActiveSetting");
        for (String name : "JVMInformation InitialEnvironmentVariable InitialSystemProperty".split(" ")) {
            recording.enable("jdk." + name).with("period", "beginChunk");
        }
        recording.start();
        wait(args[0] + ".bytes");
        pin();
        // Starting and stopping another recording each begin a chunk.
        try (Recording dense = new Recording()) {
            dense.enable("jdk.ObjectAllocationInNewTLAB").withStackTrace();
            dense.enable("jdk.ObjectAllocationOutsideTLAB").withStackTrace();
            dense.enable("jdk.JavaExceptionThrow").with("throttle", "off").withStackTrace();
            dense.start();
            descend(100);
            for (int i = 0; i < 20; i++) {
                KEPT.add(new byte[1 << 20]);
            }
            System.gc();
        }
        spin();
        if (args.length > 1) {
            System.out.println("ready");
            while (true) {
                spin();
            }
        }
        recording.stop();
        recording.dump(Paths.get(args[0]));
    }

    private static void spin() {
        for (long i = 0, x = 1; i < 100_000_000; i++) {
            x = x * 6364136223846793005L + i;
            if ((i & 15) == 0) {
                sink = x;
            }
        }
    }

    private static void descend(int depth) {
        if (depth > 0) {
            descend(depth - 1);
        }
        if (depth % 50 == 0) {
            sink += new IllegalStateException(System.getenv("FLOWN_SECRET")).hashCode();
        }
    }

    private static void wait(String path) throws Exception {
        Thread rival = new Thread(() -> {
            synchronized (MONITOR) {
                LOCK.lock();
            }
        }, "rival größe");
        LOCK.lock();
        synchronized (MONITOR) {
            rival.start();
            while (rival.getState() != Thread.State.BLOCKED) {
                Thread.sleep(10);
            }
        }
        while (rival.getState() != Thread.State.WAITING) {
            LockSupport.parkNanos(10_000_000);
        }
        LOCK.unlock();
        rival.join();
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Socket client = new Socket(server.getInetAddress(), server.getLocalPort());
                Socket served = server.accept();
                FileOutputStream file = new FileOutputStream(path);
                FileInputStream again = new FileInputStream(path)) {
            client.getOutputStream().write(7);
            file.write(served.getInputStream().read());
            file.getChannel().force(true);
            sink = again.read();
        }
    }

    /** A virtual thread keeps its carrier while it initialises a class. */
    private static final class Sleepy {
        static {
            LockSupport.parkNanos(5_000_000);
        }

        static void touch() {}
    }

    private static void pin() throws Exception {
        for (java.lang.reflect.Method method : Thread.class.getMethods()) {
            if (method.getName().equals("startVirtualThread")) {
                ((Thread) method.invoke(null, (Runnable) () -> Sleepy.touch())).join();
            }
        }
    }
}
