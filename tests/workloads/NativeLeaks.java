import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.Deflater;

/** Runs the jobs that it reads, one on each line. Its argument is the JNI library, which the job "load" loads. */
public class NativeLeaks {
    static final List<Object> kept = new ArrayList<>();
    static volatile Object sink;

    static native String runInC(String job);

    static void leakDeflaters() {
        for (int i = 0; i < 100; i++) {
            kept.add(new Deflater());
        }
    }

    static void closeDeflaters() {
        for (int i = 0; i < 3000; i++) {
            new Deflater().end();
        }
    }

    static void leakBuffers() {
        for (int i = 0; i < 5000; i++) {
            kept.add(ByteBuffer.allocateDirect(8000));
        }
    }

    static void growHeap() {
        for (int i = 0; i < 1500; i++) {
            kept.add(new byte[100_000]);
        }
    }

    static void repeat(Runnable work) {
        Thread thread = new Thread(() -> {
            while (true) {
                work.run();
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    static void compress() {
        Deflater deflater = new Deflater();
        deflater.setInput(new byte[10_000]);
        deflater.finish();
        deflater.deflate(new byte[1000]);
        deflater.end();
    }

    static String run(String job, String library) throws Exception {
        switch (job) {
            case "load":
                System.load(library);
                return "";
            case "deflaters":
                leakDeflaters();
                closeDeflaters();
                return "";
            case "buffers":
                leakBuffers();
                return "";
            case "heap":
                growHeap();
                return "";
            case "flood":
                repeat(() -> runInC("churn"));
                return "";
            case "bustle":
                repeat(() -> {
                    compress();
                    sink = runInC("awkward");
                });
                return "";
            default:
                return runInC(job);
        }
    }

    public static void main(String[] args) throws Exception {
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String job; (job = input.readLine()) != null && !job.equals("exit"); ) {
            System.out.println(run(job, args[0]) + " is the end of " + job);
        }
    }
}
