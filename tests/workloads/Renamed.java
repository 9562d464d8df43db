/**
 * Runs two jobs in turn for 50 ms each, on a thread that is named after the job. The kernel's 15 bytes of the two
 * names are the same.
 *
 * <p>java Renamed worker|main|fresh [SUFFIX]
 */
public final class Renamed {
    private static volatile long sink;

    static void importJob() {
        spin();
    }

    static void exportJob() {
        spin();
    }

    static void spin() {
        for (long end = System.nanoTime() + 50_000_000; System.nanoTime() < end; ) {
            sink++;
        }
    }

    static void runAs(String name, Runnable job, boolean isFresh) {
        if (!isFresh) {
            Thread.currentThread().setName(name);
            job.run();
            return;
        }
        Thread thread = new Thread(job, name);
        thread.start();
        try {
            thread.join();
        } catch (InterruptedException failure) {
            throw new IllegalStateException(failure);
        }
    }

    public static void main(String[] args) {
        String suffix = args.length > 1 ? args[1] : "";
        Runnable jobs = () -> {
            System.out.println("ready");
            while (true) {
                runAs("request-worker-\u00e9-import" + suffix, Renamed::importJob, args[0].equals("fresh"));
                runAs("request-worker-\u00e9-\u20ac-export" + suffix, Renamed::exportJob, args[0].equals("fresh"));
            }
        };
        if (args[0].equals("worker")) {
            new Thread(jobs).start();
        } else {
            jobs.run();
        }
    }
}
